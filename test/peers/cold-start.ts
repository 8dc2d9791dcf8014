import { startVirtualCluster } from '@berth/simulator';
import type { Rng } from '../harness/rng.ts';

type Amounts = Readonly<Record<string, number>>;

/** Empty nodes, and Pacemaker resources that should all be started. */
export interface ColdStart {
  readonly nodes: ReadonlyArray<{ readonly name: string; readonly capacity: Amounts }>;
  /** Highest priority first. All priorities differ. */
  readonly resources: ReadonlyArray<{
    readonly name: string;
    readonly priority: number;
    readonly needs: Amounts;
  }>;
}

/** The node of each running resource. */
export type Assignment = ReadonlyMap<string, string>;

const KINDS = ['CPU', 'MEMORY', 'DISK', 'LICENCES'];
const RESOURCES_PER_NODE = 8;

/** The resources ask for about twice what the nodes have. */
export function randomColdStart(rng: Rng, nodeCount: number): ColdStart {
  const kinds = KINDS.slice(0, rng.between(1, KINDS.length));
  const amounts = (some: readonly string[], min: number, max: number): Amounts =>
    Object.fromEntries(some.map((kind) => [kind, rng.between(min, max)]));
  const nodes = rng.times(nodeCount, nodeCount, (index) => ({
    name: `n${index}`,
    capacity: amounts(kinds, 60, 140),
  }));
  // Names are unrelated to priority, because both schedulers break ties by name.
  const names = rng.shuffle([...Array(nodeCount * RESOURCES_PER_NODE).keys()]);
  const resources = names.map((name, place) => ({
    name: `r${name}`,
    priority: names.length - place,
    needs: amounts([rng.pick(kinds), ...rng.subset(kinds, 0.7)], 1, 50),
  }));
  return { nodes, resources };
}

/** The resources of each inner list are sent together, as boots with `wait`. */
export async function runInBerth(
  { nodes }: ColdStart,
  arrivals: ReadonlyArray<ColdStart['resources']>,
  policy: object,
): Promise<Assignment> {
  const cluster = await startVirtualCluster();
  try {
    await cluster.sendOne({ type: 'policy.set', policy });
    await cluster.sendTogether(
      nodes.map(({ name, capacity }) => ({
        type: 'provider.inventory',
        provider: name,
        inventory: capacity,
      })),
    );
    for (const resources of arrivals)
      await cluster.sendTogether(
        resources.map(({ name, priority, needs }) => ({
          type: 'boot',
          workload: name,
          priority,
          resources: needs,
          wait: true,
        })),
      );
    const workloads = await cluster.workloads();
    return new Map(
      workloads.flatMap(({ workload, instances }) => instances.map(({ host }) => [workload, host] as const)),
    );
  } finally {
    await cluster.stop();
  }
}
