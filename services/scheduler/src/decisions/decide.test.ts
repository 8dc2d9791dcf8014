import { parseMessage } from '@berth/api';
import { VirtualClock } from '@berth/base';
import { Engine } from '@berth/engine';
import { Fleet } from '@berth/state';
import { expect, test, vi } from 'vitest';
import type { PendingRequest } from '../queue/pending-request.ts';
import { decide, type SchedulingContext } from './decide.ts';

const BOOT = { v: 1, type: 'boot', workload: 'web', count: 2, resources: { VCPU: 1 } };

function schedulingOf(fleet: Fleet, engine = new Engine(fleet)): SchedulingContext {
  return { fleet, engine, random: () => 0, clock: new VirtualClock(), shard: undefined };
}

function pendingOf(request: object): PendingRequest {
  return {
    source: { partition: 0, from: 0, offset: 0 },
    record: { key: null, value: null },
    parsed: parseMessage('requests', request),
    arrival: 0,
    enqueuedAt: 0,
    isInDryBatch: false,
    priority: 0,
    conflicts: 0,
  };
}

/** Decides the request once per attempt, each ending in a conflict. Returns the counts passed to `engine.observe`. */
function observedCounts(request: object, attempts: readonly boolean[]): number[] {
  const fleet = new Fleet();
  fleet.apply({ type: 'provider', provider: 'h1', inventory: { VCPU: { total: 4 } } }, true);
  const engine = new Engine(fleet);
  const observe = vi.spyOn(engine, 'observe');
  const pending = pendingOf(request);
  expect(pending.parsed).toMatchObject({ ok: true });
  for (const mayGainCapacity of attempts) {
    const decision = decide(pending, schedulingOf(fleet, engine), mayGainCapacity);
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

test("a booking that has ended by the scheduler's clock is refused, since placement-state's may be behind", () => {
  const fleet = new Fleet();
  fleet.time = Date.parse('2026-01-01T01:00:00Z');
  const pending = pendingOf({ ...BOOT, startAt: '2026-01-01T00:00:00Z', durationSeconds: 60 });
  expect(decide(pending, schedulingOf(fleet), false)?.claim).toMatchObject({
    type: 'refusal',
    reason: { code: 'expired' },
  });
});
