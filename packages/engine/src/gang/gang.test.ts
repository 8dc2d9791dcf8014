import type { Definition, GroupRule } from '@berth/contracts';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { fleetOf, host, outcomeOf, pool, several } from '../fleet.fixture.ts';
import { Draft } from './draft.ts';

const HOSTS = several(100, (index) => `h${index}`);
const VM = { resources: { VCPU: 1, DISK_GB: 10 } };
const TWO_VOLUMES = { ...VM, parts: [{ resources: { DISK_GB: 20 } }] };

const apart = (level: string, max: number): GroupRule => ({
  name: level,
  policy: 'anti-affinity',
  level,
  max,
});

/** Hosts take the pools in turn; with a `reach` of 2, each has the next pool too. */
function fleetWith(disks: readonly number[], reach = 1) {
  const topologyOf = (index: number) => ({ rack: `r${index % 10}`, feed: `f${index % 3}` });
  const served = (place: number) =>
    HOSTS.filter((_, index) => (index + disks.length - place) % disks.length < reach);
  return fleetOf(
    ...HOSTS.map((name, index) => host(name, { VCPU: 2 }, { topology: topologyOf(index) })),
    ...disks.map((DISK_GB, place) => pool(`p${place}`, { DISK_GB }, served(place))),
  );
}

afterEach(() => vi.restoreAllMocks());

describe('in a fleet too large to try every arrangement, one more than fits is a certain lack of capacity', () => {
  test.for<[string, number[], number, Definition, number]>([
    ['one pool', [505], 1, VM, 50],
    ['overlapping pools', [95, 95, 95, 95], 2, VM, 36],
    ['full hosts beside a full pool', [50, 9000], 1, VM, 105],
    ['two volumes from one pool', [100, 100, 100, 100], 1, TWO_VOLUMES, 12],
    ['a limit for each host', [9000], 1, { ...VM, groups: [apart('host', 1)] }, 100],
    ['full racks beside a full pool', [20, 9000], 1, { ...VM, groups: [apart('rack', 1)] }, 7],
    ['racks that cross power feeds', [9000], 1, { ...VM, groups: [apart('rack', 1), apart('feed', 3)] }, 9],
  ])('%s', ([, disks, reach, definition, most]) => {
    const fleet = fleetWith(disks, reach);
    expect([most, most + 1].map((count) => outcomeOf(fleet, definition, count))).toEqual([
      'placed',
      'no-capacity',
    ]);
  });
});

test('a refusal that could not be proved says that the search reached its bound', () => {
  // No pool of 50 can be filled with volumes of 20 and 40, but the totals and the slots would suffice.
  const definition = { resources: { DISK_GB: 20 }, parts: [{ resources: { DISK_GB: 40 } }] };
  expect(
    outcomeOf(
      fleetWith(
        several(10, () => 50),
        2,
      ),
      definition,
      8,
    ),
  ).toBe('search-limit');
});

test('trying every domain for an affinity costs a few steps for each host', () => {
  const add = vi.spyOn(Draft.prototype, 'add');
  expect(outcomeOf(fleetWith([9000]), { ...VM, groups: [{ name: 'g', policy: 'affinity' }] }, 3)).toBe(
    'no-capacity',
  );
  expect(add.mock.calls.length).toBeLessThan(20 * HOSTS.length);
});
