import { ANY_REQUEST, type Fleet, needsOf } from '@berth/state';
import { expect, test } from 'vitest';
import type { Cost } from './costs/costs.ts';
import { Engine } from './engine.ts';
import { fleetOf, host, pool } from './testing/fleet.fixture.ts';

const RESOURCES = { VCPU: 1, DISK_GB: 1 };

function choiceIn(fleet: Fleet, only?: string[]): string | undefined {
  return new Engine(fleet).find(needsOf({ resources: RESOURCES, hosts: only && { only } }), 1)?.[0]?.host;
}

test.for([
  ['a', 'b'],
  ['b', 'a'],
] as const)(
  'host %s with a local disk ties with host %s on an equal pool, and the first name wins',
  ([own, pooled]) => {
    for (let size = 2; size <= 12; size++) {
      const fleet = fleetOf(
        host(own, { VCPU: 3, DISK_GB: size }),
        host(pooled, { VCPU: 3 }),
        pool('store', { DISK_GB: size }, [pooled]),
      );
      expect([choiceIn(fleet), choiceIn(fleet, ['a', 'b'])], `disks of ${size}`).toEqual(['a', 'a']);
    }
  },
);

test('a strategy with a tiny weight still distinguishes close utilizations', () => {
  const fleet = fleetOf(
    [{ type: 'policy', policy: { costs: { strategy: 1e-9 } } }],
    host('a', { VCPU: 1000, DISK_GB: 1000 }),
    host('b', { VCPU: 1001, DISK_GB: 1000 }),
  );
  expect(choiceIn(fleet)).toBe('b');
});

test.for([false, true])('a cost that reads nothing of the request is counted once (steady: %s)', (steady) => {
  // The strategy favours host a by 0.4, which is more than this cost and less than twice this cost.
  const avoidA: Cost = { name: 'avoid-a', shape: ANY_REQUEST, steady, ofHost: ({ name }) => (name === 'a' ? 0.3 : 0) };
  const fleet = fleetOf(host('a', { VCPU: 10 }), host('b', { VCPU: 2 }));
  expect(new Engine(fleet, [avoidA]).find(needsOf({ resources: { VCPU: 1 } }), 1)?.[0]?.host).toBe('a');
});
