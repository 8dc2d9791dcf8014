import { startVirtualCluster } from '@berth/simulator';
import type { Dice } from './dice.ts';

type Amounts = Readonly<Record<string, number>>;

/** Empty nodes, and resources that all want to run. */
export interface ColdStart {
  readonly nodes: ReadonlyArray<{ readonly name: string; readonly capacity: Amounts }>;
  /** From the highest priority down. No two have the same. */
  readonly resources: ReadonlyArray<{
    readonly name: string;
    readonly priority: number;
    readonly needs: Amounts;
  }>;
}

/** The node of each resource that runs. */
export type Assignment = ReadonlyMap<string, string>;

const KINDS = ['CPU', 'MEMORY', 'DISK', 'LICENCES'];
const RESOURCES_PER_NODE = 8;

/** The resources ask for about twice what the nodes have. */
export function randomColdStart(dice: Dice, nodeCount: number): ColdStart {
  const kinds = KINDS.slice(0, dice.between(1, KINDS.length));
  const amounts = (some: readonly string[], least: number, most: number): Amounts =>
    Object.fromEntries(some.map((kind) => [kind, dice.between(least, most)]));
  const nodes = dice.times(nodeCount, nodeCount, (index) => ({
    name: `n${index}`,
    capacity: amounts(kinds, 60, 140),
  }));
  // Names say nothing of priority, as both schedulers break ties by name.
  const names = dice.shuffle([...Array(nodeCount * RESOURCES_PER_NODE).keys()]);
  const resources = names.map((name, place) => ({
    name: `r${name}`,
    priority: names.length - place,
    needs: amounts([dice.pick(kinds), ...dice.some(kinds, 0.7)], 1, 50),
  }));
  return { nodes, resources };
}

/** Each inner list of resources arrives together, as boots that wait. */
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
