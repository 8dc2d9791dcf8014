// The sums of tasks' amounts, and their sizes in relation to each other.
import { groupBy, sumOf } from '@berth/base';
import { isSoftAffinity, type Needs, type Task } from '@berth/state';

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
