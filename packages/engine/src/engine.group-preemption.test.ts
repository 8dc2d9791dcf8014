import { needsOf } from '@berth/state';
import { expect, test, vi } from 'vitest';
import { Engine } from './engine.ts';
import { VictimFinder } from './preemption/victim-candidates.ts';
import { fill, fleetOf, host, times } from './testing/fleet.fixture.ts';

test('a large group that preempts passes over each forbidden host about once', () => {
  const [racks, hostsPerRack] = [60, 10];
  const names = times(racks * hostsPerRack, (index) => `h${index}`);
  const rackOf = (index: number) => ({ topology: { rack: `r${Math.floor(index / hostsPerRack)}` } });
  const fleet = fleetOf(...names.map((name, index) => host(name, { VCPU: 1 }, rackOf(index))));
  for (const name of names) fill(fleet, name, { VCPU: 1 });
  const groups = [{ name: 'apart', policy: 'anti-affinity', level: 'rack' }];
  const needs = needsOf({ resources: { VCPU: 1 }, priority: 1, groups });
  const visits = vi.spyOn(VictimFinder.prototype, 'isForbidden').mock.calls;

  const found = new Engine(fleet).findWithPreemption(needs, racks, 'eviction');

  // The newest instance of each rack is its cheapest victim.
  const newest = names.filter((_, index) => index % hostsPerRack === hostsPerRack - 1);
  expect(found?.victims.map((victim) => victim.host).sort()).toEqual(newest.sort());
  expect(visits.length).toBeLessThan(2 * names.length);
});
