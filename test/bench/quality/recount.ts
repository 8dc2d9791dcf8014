// Checks answers against the work alone. It shares no code with Berth, so that a mistake there can't hide here too.
import type { Machine, Task, Work } from './work.ts';

/** The machine of each task. Throws unless every task has one and none is over capacity. */
export function recount({ machines, tasks }: Work, hosts: ReadonlyMap<string, string>): Map<Task, Machine> {
  const byName = new Map(machines.map((machine) => [machine.name, { machine, used: { ...machine.used } }]));
  const placed = new Map<Task, Machine>();
  for (const task of tasks) {
    const host = byName.get(hosts.get(task.name) ?? '');
    if (!host) throw new Error(`${task.name} was not placed`);
    for (const [name, amount] of Object.entries(task.resources)) {
      host.used[name] = (host.used[name] ?? 0) + amount;
      if (host.used[name] > (host.machine.capacity[name] ?? 0))
        throw new Error(`${host.machine.name} is over its capacity of ${name}`);
    }
    placed.set(task, host.machine);
  }
  return placed;
}

export function hostsUsed(work: Work, hosts: ReadonlyMap<string, string>): number {
  return new Set(recount(work, hosts).values()).size;
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

export function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}
