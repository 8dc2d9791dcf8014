import { parseMessage } from '@berth/contracts';
import { Engine } from '@berth/engine';
import { Fleet } from '@berth/fleet';
import { expect, test, vi } from 'vitest';
import { decide } from './decide.ts';
import type { Matter } from './matter.ts';

const BOOT = { v: 1, type: 'boot', workload: 'web', count: 2, resources: { VCPU: 1 } };

/** The counts that the mix is told of, when the request is decided once for each value of `inDoubt`, and loses. */
function observed(request: object, doubts: readonly boolean[]): number[] {
  const fleet = new Fleet();
  fleet.apply({ type: 'provider', provider: 'h1', inventory: { VCPU: { total: 4 } } }, true);
  const engine = new Engine(fleet);
  const observe = vi.spyOn(engine, 'observe');
  const matter: Matter = {
    source: { partition: 0, offset: 0 },
    record: { offset: 0, key: null, value: null },
    parsed: parseMessage('requests', request),
    arrival: 0,
    precedence: 0,
    losses: 0,
  };
  expect(matter.parsed).toMatchObject({ ok: true });
  for (const inDoubt of doubts) {
    const ruling = decide(matter, { fleet, engine, random: () => 0 }, inDoubt);
    ruling?.trial?.undo();
    if (ruling) matter.losses += 1;
  }
  return observe.mock.calls.map(([, count]) => count);
}

test('a boot joins the mix once, however often it is decided', () => {
  expect(observed(BOOT, [false, false])).toEqual([2]);
});

test('a boot that is put off and then refused joins the mix once', () => {
  expect(observed({ ...BOOT, count: 5 }, [true, true, false])).toEqual([5]);
});

test('a dry run does not join the mix', () => {
  expect(observed({ ...BOOT, dryRun: true }, [false])).toEqual([]);
});
