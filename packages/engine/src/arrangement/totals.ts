// Bounds from the sums of amounts. They rule out most hopeless searches without placing anything.
import { priorityOf } from '@berth/api';
import { groupBy, sumOf } from '@berth/base';
import {
  definitionOfInstance,
  type Fleet,
  freeCapacity,
  type Host,
  isSoftAffinity,
  mayEvict,
  type Needs,
  type Task,
} from '@berth/state';
import { freedOn } from '../preemption/deficit.ts';

/** The amount of each class that the tasks need together. */
export function totalsOf(tasks: readonly Task[]): Map<string, number> {
  const totals = new Map<string, number>();
  for (const { needs, instances } of tasks)
    for (const [name, amount] of needs.totals) totals.set(name, (totals.get(name) ?? 0) + amount * instances.length);
  return totals;
}

/** Returns a measure that compares these tasks by size: the sum of their amounts, each as a share of the largest. */
export function sizeAmong(tasks: readonly Task[]): (totals: Needs['totals']) => number {
  const largest = new Map<string, number>();
  for (const { needs } of tasks)
    for (const [name, amount] of needs.totals) largest.set(name, Math.max(amount, largest.get(name) ?? 0));
  return (totals) => sumOf(totals, ([name, amount]) => amount / (largest.get(name) ?? 1));
}

/**
 * Returns a function that gives each of these tasks its `groupSize`, if it shares a soft affinity group with another.
 */
export function groupSizesAmong(tasks: readonly Task[]): (task: Task) => Task {
  const groupsOf = ({ needs }: Task): string[] => needs.memberships.filter(isSoftAffinity).map(({ group }) => group);
  const memberships = tasks.flatMap((task) => groupsOf(task).map((group) => ({ group, task })));
  const byGroup = groupBy(memberships, ({ group }) => group);
  return (task) => {
    const { needs } = task;
    const sizeOf = ({ needs: { totals }, instances }: Task): number =>
      instances.length *
      Math.max(1, ...[...needs.totals].map(([name, amount]) => Math.ceil((totals.get(name) ?? 0) / amount)));
    const sizes = groupsOf(task).map((group) => sumOf(byGroup.get(group) ?? [], (member) => sizeOf(member.task)));
    const groupSize = Math.max(...sizes);
    return groupSize > task.instances.length ? { ...task, needs: { ...needs, groupSize } } : task;
  };
}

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
