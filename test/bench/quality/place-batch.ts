import { startVirtualCluster } from '@berth/simulator';
import type { SolverReport } from '@berth/solver';
import type { BatchDataset, Settings } from './batch-dataset.ts';

export interface Placed {
  /** The host of each task. */
  readonly hosts: ReadonlyMap<string, string>;
  /** The solver's run time, or 0 if no solver ran. */
  readonly elapsedMs: number;
}

/** Sets up the fleet in the simulator, and sends all tasks at once. */
export async function placeBatch(dataset: BatchDataset, policy: Settings): Promise<Placed> {
  const reports: SolverReport[] = [];
  const cluster = await startVirtualCluster({ onSolved: (report) => reports.push(report) });
  try {
    for (const messages of [inventoriesOf(dataset), [...adoptionsOf(dataset), { type: 'policy.set', policy }]]) {
      const failure = (await cluster.sendTogether(messages)).find(({ status }) => status !== 'applied');
      if (failure) throw new Error(`the fleet could not be set up: ${failure.reason?.message}`);
    }
    const results = await cluster.sendTogether(
      dataset.tasks.map(({ name, resources, near }) => ({ type: 'boot', workload: name, resources, near })),
    );
    if (reports.length > 1) throw new Error(`the tasks were solved in ${reports.length} batches, not in one`);
    const hosts = new Map(results.map(({ workload = '', placements }) => [workload, placements?.[0]?.host ?? '']));
    return { hosts, elapsedMs: reports[0]?.elapsedMs ?? 0 };
  } finally {
    await cluster.stop();
  }
}

function inventoriesOf({ machines, stores = [] }: BatchDataset): unknown[] {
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

function adoptionsOf({ machines }: BatchDataset): unknown[] {
  return machines.flatMap(({ name, used }) => {
    const placements = [{ instance: 0, host: name, allocations: { [name]: used } }];
    return used ? { type: 'workload.adopt', workload: `on-${name}`, placements } : [];
  });
}
