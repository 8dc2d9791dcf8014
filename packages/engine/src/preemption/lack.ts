// What some hosts lack in total, and the victims that would make up for it. Both go by sums of amounts.
import { priorityOf } from '@berth/api';
import { sumOf } from '@berth/base';
import { definitionOfInstance, type Fleet, freeCapacity, type Host, mayEvict, type Needs } from '@berth/state';
import { freedOn } from './deficit.ts';

/** How much of the totals the hosts lack in free capacity, as `needs` sees it. Classes that a pool has are left out. */
export function lackOn(hosts: Iterable<Host>, totals: Needs['totals'], needs: Needs): Map<string, number> {
  const lack = new Map(totals);
  for (const { root, providers, pools } of hosts) {
    if (lack.size === 0) break;
    for (const [name, amount] of root.unavailableReason ? [] : lack) {
      const free = sumOf(providers, (provider) => Math.max(0, freeCapacity(provider, name, needs)));
      if (free >= amount || pools.some(({ supplies }) => supplies.has(name))) lack.delete(name);
      else lack.set(name, amount - free);
    }
  }
  return lack;
}

/**
 * The highest priority and the number of the victims that would cover the lack, lowest priorities first. Undefined if
 * all the victims that `needs` may evict on these hosts free too little.
 */
export function victimsToCover(
  lack: ReadonlyMap<string, number>,
  hosts: readonly Host[],
  needs: Needs,
  fleet: Fleet,
): [priority: number, count: number] | undefined {
  const left = new Map(lack);
  const victims = hosts
    .flatMap((host) => [...host.root.instances].map((instance) => ({ host, instance })))
    .filter(({ instance }) => mayEvict(needs, instance, fleet))
    .map((victim) => ({ ...victim, priority: priorityOf(definitionOfInstance(victim.instance, fleet)) }))
    .sort((a, b) => a.priority - b.priority);
  for (const [index, { host, instance, priority }] of victims.entries()) {
    for (const [name, amount] of left) left.set(name, amount - freedOn(host, instance, name));
    if ([...left.values()].every((amount) => amount <= 0)) return [priority, index + 1];
  }
  return undefined;
}
