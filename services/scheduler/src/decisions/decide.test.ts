import { parseMessage } from '@berth/api';
import { Engine } from '@berth/engine';
import { Fleet } from '@berth/state';
import { expect, test, vi } from 'vitest';
import type { PendingRequest } from '../queue/pending-request.ts';
import { decide } from './decide.ts';

const BOOT = { v: 1, type: 'boot', workload: 'web', count: 2, resources: { VCPU: 1 } };

/** Decides the request once per attempt, each ending in a conflict. Returns the counts passed to `engine.observe`. */
function observedCounts(request: object, attempts: readonly boolean[]): number[] {
  const fleet = new Fleet();
  fleet.apply({ type: 'provider', provider: 'h1', inventory: { VCPU: { total: 4 } } }, true);
  const engine = new Engine(fleet);
  const observe = vi.spyOn(engine, 'observe');
  const pending: PendingRequest = {
    source: { partition: 0, from: 0, offset: 0 },
    record: { key: null, value: null },
    parsed: parseMessage('requests', request),
    arrival: 0,
    enqueuedAt: 0,
    isInDryBatch: false,
    priority: 0,
    conflicts: 0,
  };
  expect(pending.parsed).toMatchObject({ ok: true });
  for (const mayGainCapacity of attempts) {
    const decision = decide(pending, { fleet, engine, random: () => 0, shard: undefined }, mayGainCapacity);
    decision?.tentative?.undo();
    if (decision) pending.conflicts += 1;
  }
  return observe.mock.calls.map(([, count]) => count);
}

test('a boot is added to the request mix once, however often it is decided', () => {
  expect(observedCounts(BOOT, [false, false])).toEqual([2]);
});

test('a boot that is deferred and then refused is added to the request mix once', () => {
  expect(observedCounts({ ...BOOT, count: 5 }, [true, true, false])).toEqual([5]);
});

test('a dry run is not added to the request mix', () => {
  expect(observedCounts({ ...BOOT, dryRun: true }, [false])).toEqual([]);
});
