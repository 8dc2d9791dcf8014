import type { Definition, GroupRule } from '@berth/api';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { outcomeOf } from './engine.fixture.ts';
import { PartialPlacement } from './multi-instance/partial-placement.ts';
import { fleetOf, host, pool, times } from './testing/fleet.fixture.ts';

const HOSTS = times(100, (index) => `h${index}`);
const VM = { resources: { VCPU: 1, DISK_GB: 10 } };
const TWO_VOLUMES = { ...VM, parts: [{ resources: { DISK_GB: 20 } }] };

const antiAffinity = (level: string, max: number): GroupRule => ({
  name: level,
  policy: 'anti-affinity',
  level,
  max,
});

/** Pools are assigned to hosts round-robin. With a `poolsPerHost` of 2, each host also gets the next pool. */
function fleetWith(disks: readonly number[], poolsPerHost = 1) {
  const topologyOf = (index: number) => ({ rack: `r${index % 10}`, feed: `f${index % 3}` });
  const served = (position: number) =>
    HOSTS.filter((_, index) => (index + disks.length - position) % disks.length < poolsPerHost);
  return fleetOf(
    ...HOSTS.map((name, index) => host(name, { VCPU: 2 }, { topology: topologyOf(index) })),
    ...disks.map((DISK_GB, position) => pool(`p${position}`, { DISK_GB }, served(position))),
  );
}

afterEach(() => vi.restoreAllMocks());

describe('in a fleet too large for exhaustive search, one instance too many is refused with no-capacity', () => {
  test.for<[string, number[], number, Definition, number]>([
    ['one pool', [505], 1, VM, 50],
    ['overlapping pools', [95, 95, 95, 95], 2, VM, 36],
    ['full hosts beside a full pool', [50, 9000], 1, VM, 105],
    ['two volumes from one pool', [100, 100, 100, 100], 1, TWO_VOLUMES, 12],
    ['a limit for each host', [9000], 1, { ...VM, groups: [antiAffinity('host', 1)] }, 100],
    ['full racks beside a full pool', [20, 9000], 1, { ...VM, groups: [antiAffinity('rack', 1)] }, 7],
    [
      'racks that cross power feeds',
      [9000],
      1,
      { ...VM, groups: [antiAffinity('rack', 1), antiAffinity('feed', 3)] },
      9,
    ],
  ])('%s', ([, disks, poolsPerHost, definition, max]) => {
    const fleet = fleetWith(disks, poolsPerHost);
    expect([max, max + 1].map((count) => outcomeOf(fleet, definition, count))).toEqual(['placed', 'no-capacity']);
  });
});

test('a refusal that could not be proved has the code search-limit', () => {
  // Volumes of 20 and 40 can't fill pools of 50, although the totals and the slot counts would suffice.
  const definition = { resources: { DISK_GB: 20 }, parts: [{ resources: { DISK_GB: 40 } }] };
  expect(
    outcomeOf(
      fleetWith(
        times(10, () => 50),
        2,
      ),
      definition,
      8,
    ),
  ).toBe('search-limit');
});

test('trying every domain for an affinity group takes a few steps per host', () => {
  const add = vi.spyOn(PartialPlacement.prototype, 'add');
  expect(outcomeOf(fleetWith([9000]), { ...VM, groups: [{ name: 'g', policy: 'affinity' }] }, 3)).toBe('no-capacity');
  expect(add.mock.calls.length).toBeLessThan(20 * HOSTS.length);
});
