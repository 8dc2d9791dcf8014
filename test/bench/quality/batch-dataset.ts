// The input of the batch benchmarks, and a check of their output. It shares no code with Berth, so a bug there can't
// also hide here.
export type Amounts = Readonly<Record<string, number>>;

export interface Location {
  readonly name: string;
  readonly topology?: Readonly<Record<string, string>>;
}

export interface Machine extends Location {
  readonly capacity: Amounts;
  /** The usage before the batch. */
  readonly used?: Amounts;
}

export interface Task {
  readonly name: string;
  readonly resources: Amounts;
  readonly near?: readonly string[];
}

/** A fleet and one batch of tasks to place on it. */
export interface BatchDataset {
  readonly machines: readonly Machine[];
  /** Shared providers that hold volumes. */
  readonly stores?: readonly Location[];
  readonly tasks: readonly Task[];
}

export interface Settings {
  readonly solver: 'greedy' | 'milp';
  readonly strategy: 'pack' | 'spread';
  readonly solverBudgetMs: number;
}

/** The result of one benchmark. */
export interface ReportRow {
  readonly reached: string;
  readonly target: string;
  readonly met: boolean;
  readonly details: readonly string[];
}

/** Returns each task's machine. Throws if a task is unplaced or a machine is over capacity. */
export function checkPlacements(
  { machines, tasks }: BatchDataset,
  hosts: ReadonlyMap<string, string>,
): Map<Task, Machine> {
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

export function hostsUsed(dataset: BatchDataset, hosts: ReadonlyMap<string, string>): number {
  return new Set(checkPlacements(dataset, hosts).values()).size;
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

export function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}
