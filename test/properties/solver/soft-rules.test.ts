import type { Definition } from '@berth/api';
import { Engine } from '@berth/engine';
import { type Fleet, needsOf } from '@berth/state';
import { describe, expect, test } from 'vitest';
import { inventoryOf } from './batches.ts';
import { byZone, member, ONE_CORE, zonedFleet } from './zones.ts';

/** Places boots of these sizes in turn, as one of several schedulers that has met conflicts. Returns the hosts. */
function boot(fleet: Fleet, definition: Definition, counts: readonly number[]): string[] {
  const engine = new Engine(fleet);
  const needs = needsOf(definition, { shard: { partitions: [0], partitionCount: 2 } });
  return counts.flatMap((count, index) => {
    const placements = engine.find(needs, count, index % 3) ?? [];
    for (const placement of placements) fleet.addTentatively(placement, needs.memberships);
    engine.observe(needs, count);
    return placements.map(({ host }) => host);
  });
}

describe.for(['spread', 'pack', 'dense'] as const)('under %s', (strategy) => {
  const unequal = (): Fleet =>
    zonedFleet({ strategy }, { a: { VCPU: 9000 }, b: { VCPU: 700 }, c: { VCPU: 700, GPU: 1 }, d: { VCPU: 2 } });
  const sized = (): Fleet =>
    zonedFleet(
      { strategy },
      {
        a: { VCPU: 2 },
        b: { VCPU: 7 },
        c1: { VCPU: 5 },
        c2: { VCPU: 5 },
        d1: { VCPU: 4 },
        d2: { VCPU: 4 },
        e: { VCPU: 3 },
      },
    );

  test.for([1, 5])('a soft spread with max %i is even among the zones that have room', (max) => {
    const counts = [170, ...new Array<number>(10).fill(1), 2];
    expect(byZone(boot(unequal(), member('anti-affinity', { max }), counts))).toEqual({ a: 60, b: 60, c: 60, d: 2 });
  });

  test('a soft spread is even when capacity is not enforced', () => {
    const fleet = zonedFleet({ strategy, limitCapacity: false }, { a: { VCPU: 1 }, b: { VCPU: 500 } });
    expect(byZone(boot(fleet, member('anti-affinity'), [200]))).toEqual({ a: 100, b: 100 });
  });

  test('a soft partition joins the zone with the fewest members of the others', () => {
    const fleet = zonedFleet({ strategy }, { a: { VCPU: 900 }, b: { VCPU: 60, GPU: 1 } });
    boot(fleet, { ...member('partition', { partition: 'x' }), hosts: { only: ['a'] } }, [51]);
    boot(fleet, { ...member('partition', { partition: 'x' }), hosts: { only: ['b'] } }, [50]);
    expect(byZone(boot(fleet, member('partition', { partition: 'y' }), [5]))).toEqual({ b: 5 });
  });

  test('a soft affinity that no zone can hold fills the largest zones', () => {
    expect(byZone(boot(sized(), member('affinity'), [18]))).toEqual({ c: 10, d: 8 });
  });

  test('later members of a soft affinity fill its zone, and then the zone with the most room', () => {
    const fleet = sized();
    boot(fleet, { ...member('affinity'), hosts: { only: ['e'] } }, [1]);
    expect(byZone(boot(fleet, member('affinity'), [...new Array<number>(12).fill(1), 8]))).toEqual({
      e: 2,
      c: 10,
      d: 8,
    });
  });
});

test('a soft affinity by zone counts the room that a hard spread by host leaves', () => {
  const hosts = { a: { VCPU: 99 }, b1: { VCPU: 1 }, b2: { VCPU: 1 }, c1: { VCPU: 1 }, c2: { VCPU: 1 } };
  const { groups = [] } = member('affinity');
  const definition: Definition = { ...ONE_CORE, groups: [...groups, { name: 'apart', policy: 'anti-affinity' }] };
  expect(byZone(boot(zonedFleet({}, hosts), definition, [4]))).toEqual({ b: 2, c: 2 });
});

test('a soft spread takes a host without a zone last, however many members it has', () => {
  const fleet = zonedFleet({}, { a: { VCPU: 100 } });
  fleet.apply({ type: 'provider', provider: 'nowhere', inventory: inventoryOf({ VCPU: 900 }) }, true);
  expect(byZone(boot(fleet, member('anti-affinity'), [101]))).toEqual({ a: 100, n: 1 });
});
