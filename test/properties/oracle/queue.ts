import type { Allocations, Definition } from '@berth/api';
import type { FleetEntity, InstanceEntity, WaitEntity } from '@berth/state';
import { allFit, maxThatFit } from './brute-force.ts';
import type { CellModel, ModelProvider } from './cell-model.ts';

/** A position in queue order. A request that isn't waiting comes last within its priority. */
export type QueueRank = readonly [priority: number, arrival: number, instance: number];

export const priorityIn = ({ priority = 0 }: Definition): number => priority;

export function lastRank(definition: Definition): QueueRank {
  return [priorityIn(definition), Infinity, 0];
}

export function rankOf(cell: CellModel, each: WaitEntity | InstanceEntity): QueueRank {
  const first = each.type === 'wait' ? each.instances[0] : each.instance;
  return [priorityIn(cell.definitionOf(each)), cell.workloadOf(each)?.arrival ?? 0, first ?? 0];
}

export function isAhead([priority, arrival, instance]: QueueRank, other: QueueRank): boolean {
  return (other[0] - priority || arrival - other[1] || instance - other[2]) < 0;
}

/** The cell as a request of this rank sees it: capacity reserved for requests ahead of it counts as used. */
export function seenFrom(cell: CellModel, rank: QueueRank, gone: readonly FleetEntity[] = []): CellModel {
  const seen = cell.without(gone);
  for (const wait of [...cell.all('wait'), ...cell.all('instance')]) {
    if (gone.includes(wait) || !isAhead(rankOf(cell, wait), rank)) continue;
    for (const place of wait.reservation?.places ?? [])
      seen.occupants.push({ ...place, definition: {}, starting: false, exclusive: false, reserved: true });
  }
  return seen;
}

export function evictableBelow(cell: CellModel, priority: number): InstanceEntity[] {
  if (cell.policy.preemption === false) return [];
  return cell.all('instance').filter((instance) => {
    const definition = cell.definitionOf(instance);
    return (
      !cell.conditionOf(instance.host)?.down && definition.preemptible !== false && priorityIn(definition) < priority
    );
  });
}

export function excludingHosts(definition: Definition, hosts: readonly string[] = []): Definition {
  return {
    ...definition,
    hosts: { ...definition.hosts, except: [...(definition.hosts?.except ?? []), ...hosts] },
  };
}

/**
 * What the instance still needs at its next place: a host that it hasn't failed on and that reaches the pools where it
 * keeps its data, and the rest of its resources. In these histories, pools supply only `resources`.
 */
export function remainingNeedsOf(
  cell: CellModel,
  each: WaitEntity | InstanceEntity,
  definition = { ...cell.definitionOf(each), ...(each.size && { resources: each.size }) },
): Definition {
  const shares = Object.entries(keptSharesOf(cell, each));
  const reaches = (host: ModelProvider) =>
    shares.every(
      ([pool]) => cell.reachableProviders(host).some(({ name }) => name === pool) && !cell.conditionOf(pool)?.down,
    );
  const failed = [...(each.failedOn ?? []), ...((each.type === 'instance' && each.failedMoves) || [])];
  const resources = Object.entries(definition.resources ?? {}).filter(
    ([name]) => !shares.some(([, amounts]) => name in amounts),
  );
  return excludingHosts({ ...definition, resources: Object.fromEntries(resources) }, [
    ...failed,
    ...cell.hosts.filter((host) => !reaches(host)).map(({ name }) => name),
  ]);
}

export function keptSharesOf(cell: CellModel, each: WaitEntity | InstanceEntity): Allocations {
  const allocations = Object.entries((each.type === 'wait' ? each.shares : each)?.allocations ?? {});
  return Object.fromEntries(
    allocations.filter(([name]) => cell.node(name)?.root.shared && cell.conditionOf(name)?.status !== 'draining'),
  );
}

/**
 * The waits and instances in the same hard affinity group, and the subject itself. These histories have one group each.
 */
export function goingAsOne(cell: CellModel, subject: WaitEntity | InstanceEntity): Array<WaitEntity | InstanceEntity> {
  const groupOf = (each: WaitEntity | InstanceEntity) =>
    cell.definitionOf(each).groups?.find(({ policy }) => policy === 'affinity')?.name;
  if (groupOf(subject) === undefined) return [subject];
  const all = [...cell.all('instance'), ...cell.all('wait').filter(({ whole }) => !whole)];
  return [...new Set([subject, ...all.filter((each) => groupOf(each) === groupOf(subject))])];
}

export function canPlace(cell: CellModel, wait: WaitEntity, gone: readonly InstanceEntity[] = []): boolean {
  const members = wait.whole ? [wait] : goingAsOne(cell, wait);
  const restarting = members.every(({ type }) => type === 'wait') ? members : [wait];
  const others = gone.filter((victim) => wait.whole || !members.includes(victim));
  const seen = seenFrom(
    cell,
    restarting.map((each) => rankOf(cell, each)).reduce((a, b) => (isAhead(a, b) ? b : a)),
    others,
  );
  const definitions = restarting.flatMap((each) =>
    new Array(each.type === 'wait' ? each.instances.length : 1).fill(remainingNeedsOf(cell, each)),
  );
  return restarting.length === 1
    ? maxThatFit(seen, definitions[0], definitions.length) === definitions.length
    : allFit(seen, definitions);
}
