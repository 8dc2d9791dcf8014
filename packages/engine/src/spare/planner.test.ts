import type { Definition } from '@berth/api';
import { Fleet, type FleetEntity } from '@berth/state';
import { expect, test } from 'vitest';
import type { RestartPlanner } from './planner.ts';
import { SpareRoom } from './spare-room.ts';

const host = (provider: string): FleetEntity => ({ type: 'provider', provider, inventory: { VCPU: { total: 4 } } });
const plannerOf = (fleet: Fleet): RestartPlanner => SpareRoom.of(fleet).update() as RestartPlanner;

function fleetWith(...entities: FleetEntity[]): Fleet {
  const fleet = new Fleet();
  for (const entity of [{ type: 'policy', policy: { spare: {} } } as const, ...entities]) fleet.apply(entity, true);
  plannerOf(fleet);
  return fleet;
}

/** Runs one instance on h1, and ends it. The plans hear of the end only with the next step. */
function runOnce(fleet: Fleet, more: Definition, pools = {}): void {
  const definition = { resources: { VCPU: 1 }, preemptible: false, ...more };
  const stay = { definition, host: 'h1', place: { allocations: { h1: { VCPU: 1 }, ...pools } } };
  plannerOf(fleet).count(stay, 1);
  plannerOf(fleet).count(stay, -1);
}

test('the plans forget an instance whose pool is deleted before they hear of its end', () => {
  const pool: FleetEntity = { type: 'provider', provider: 'p', shared: true, inventory: { DISK_GB: { total: 9 } } };
  const fleet = fleetWith(host('h1'), host('h2'), pool);
  runOnce(fleet, { resources: { VCPU: 1, DISK_GB: 1 } }, { p: { DISK_GB: 1 } });
  fleet.apply(pool, false);
  expect([...plannerOf(fleet).plans.values()].map(({ entries }) => entries.size)).toEqual([0]);
});

test('the plans hold on to a bounded number of shapes that have ended', () => {
  const fleet = fleetWith(host('h1'), host('h2'));
  for (let job = 0; job < 3000; job++) runOnce(fleet, { hints: { job } });
  const [plan] = plannerOf(fleet).plans.values();
  expect(plan?.cursors.size).toBeLessThan(1100);
});

test('the plans hold on to a bounded number of deleted hosts', () => {
  const fleet = fleetWith(host('h1'));
  for (let index = 0; index < 1500; index++) {
    fleet.apply(host(`rented-${index}`), true);
    plannerOf(fleet);
    fleet.apply(host(`rented-${index}`), false);
  }
  expect(plannerOf(fleet).sites.inOrder.length).toBeLessThan(1100);
});
