import { startVirtualCluster } from '@berth/simulator';
import type { SolverReport } from '@berth/solver';
import type { Settings, Work } from './work.ts';

export interface Placed {
  /** By task. */
  readonly hosts: ReadonlyMap<string, string>;
  /** What the solver took, if there was one. */
  readonly elapsedMs: number;
}

/** Sets the fleet up in the simulator, and sends all tasks to its services at once. */
export async function place(work: Work, policy: Settings): Promise<Placed> {
  const reports: SolverReport[] = [];
  const cluster = await startVirtualCluster({ onSolved: (report) => reports.push(report) });
  try {
    for (const messages of [inventoriesOf(work), [...adoptionsOf(work), { type: 'policy.set', policy }]]) {
      const failure = (await cluster.sendTogether(messages)).find(({ status }) => status !== 'applied');
      if (failure) throw new Error(`the fleet could not be set up: ${failure.reason?.message}`);
    }
    const results = await cluster.sendTogether(
      work.tasks.map(({ name, resources, near }) => ({ type: 'boot', workload: name, resources, near })),
    );
    if (reports.length > 1) throw new Error(`the tasks were solved in ${reports.length} batches, not in one`);
    const hosts = new Map(
      results.map(({ workload = '', placements }) => [workload, placements?.[0]?.host ?? '']),
    );
    return { hosts, elapsedMs: reports[0]?.elapsedMs ?? 0 };
  } finally {
    await cluster.stop();
  }
}

function inventoriesOf({ machines, stores = [] }: Work): unknown[] {
  const type = 'provider.inventory';
  return [
    ...machines.map(({ name, capacity, topology }) => ({
      type,
      provider: name,
      inventory: capacity,
      topology,
    })),
    ...stores.map(({ name, topology }) => ({
      type,
      provider: name,
      shared: true,
      inventory: { DISK_GB: 1 },
      topology,
    })),
  ];
}

function adoptionsOf({ machines }: Work): unknown[] {
  return machines.flatMap(({ name, used }) => {
    const placements = [{ instance: 0, host: name, allocations: { [name]: used } }];
    return used ? { type: 'workload.adopt', workload: `on-${name}`, placements } : [];
  });
}
