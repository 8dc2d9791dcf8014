// Lets every domain of a level fail in turn, each on a copy of the cell, and sees what the real services restart.
import { didYouMean, needsRestartRoom, type Reason, type WorkloadDocument } from '@berth/api';
import { groupBy } from '@berth/base';
import { failureLevelsOf, survivalCoversAll } from '@berth/engine';
import { byName, domainOf, isInUse } from '@berth/state';
import type { Snapshot } from '@berth/state/backup';
import { fleetOf } from './cell-state.ts';
import { fenceCommands } from './failed-domain.ts';
import { type VirtualClusterOptions, withVirtualCluster } from './virtual-cluster.ts';

const MAX_EXAMPLES = 5;

/** A line of `berth simulate --fail-each --json`. */
export interface LossOutcome {
  readonly type: 'sim.loss';
  readonly level: string;
  /** The domain's whole path. */
  readonly name: string;
  readonly hosts: number;
  /** Instances that were evicted, by the loss or for its restarts, and run again. */
  readonly restarted: number;
  /** Those that are left without a host, apart from `gaveWay`. */
  readonly stranded: number;
  /** Preemptible instances that are left without a host, in a cell that keeps spare room. */
  readonly gaveWay: number;
  readonly examples: ReadonlyArray<{ readonly workload: string; readonly tenant?: string; readonly reason?: Reason }>;
}

export class UnknownLevelError extends Error {}

/** A host that lacks the level fails by itself. */
export async function* failEach(
  snapshot: Snapshot,
  level: string,
  options: VirtualClusterOptions = {},
): AsyncIterable<LossOutcome> {
  const fleet = fleetOf(snapshot, options.plugins);
  const trees = [...fleet.hosts.values(), ...(level === 'host' ? [] : fleet.pools.values())].sort(byName);
  if (!trees.some((tree) => domainOf(tree, level) !== undefined))
    throw new UnknownLevelError(`no host is in a ${level}${didYouMean(level, failureLevelsOf(fleet))}`);
  const coversAll = survivalCoversAll(fleet);
  const failing = trees.filter((tree) => !tree.report.shared || domainOf(tree, level) !== undefined);
  const before = await withVirtualCluster({ ...options, from: snapshot }, (cluster) => cluster.workloads());
  for (const members of groupBy(failing, (tree) => domainOf(tree, level) ?? tree).values()) {
    const [first] = members as [(typeof members)[number]];
    const name = domainOf(first, level);
    const after = !members.some(isInUse)
      ? before
      : await withVirtualCluster({ ...options, from: snapshot }, async (cluster) => {
          await cluster.sendTogether(fenceCommands(members.map((tree) => tree.name)));
          return cluster.startAll();
        });
    yield {
      type: 'sim.loss',
      ...(name === undefined ? { level: 'host', name: first.name } : { level, name }),
      hosts: members.filter(({ report }) => !report.shared).length,
      ...compare(before, after, coversAll),
    };
  }
}

function compare(
  before: readonly WorkloadDocument[],
  after: readonly WorkloadDocument[],
  coversAll: boolean,
): Pick<LossOutcome, 'restarted' | 'stranded' | 'gaveWay' | 'examples'> {
  const keyOf = ({ tenant, workload }: WorkloadDocument): string => JSON.stringify([tenant, workload]);
  const later = new Map(after.map((each) => [keyOf(each), each]));
  const outcome = { restarted: 0, stranded: 0, gaveWay: 0, examples: [] as Array<LossOutcome['examples'][number]> };
  for (const document of before) {
    const { instances = [], waiting: [wait] = [] } = later.get(keyOf(document)) ?? {};
    const claims = new Map(instances.map(({ instance, claim }) => [instance, claim]));
    const lost = document.instances.filter(({ instance }) => !claims.has(instance)).length;
    outcome.restarted +=
      document.instances.filter(({ instance, claim }) => claims.get(instance) !== claim).length - lost;
    const isCovered = needsRestartRoom(document, coversAll);
    outcome[isCovered ? 'stranded' : 'gaveWay'] += lost;
    const { workload, tenant } = document;
    if (isCovered && lost > 0 && outcome.examples.length < MAX_EXAMPLES)
      outcome.examples.push({ workload, tenant, reason: wait?.obstacle ?? wait?.reason });
  }
  return outcome;
}
