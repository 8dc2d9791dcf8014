import type { Definition } from '@berth/api';
import type { FleetEntity, InstanceEntity, WaitEntity } from '@berth/state';
import { maxThatFit } from './brute-force.ts';
import type { CellModel } from './cell-model.ts';

/** A position in queue order. A request that isn't waiting comes last within its priority. */
export type QueueRank = readonly [priority: number, arrival: number, instance: number];

export const priorityIn = ({ priority = 0 }: Definition): number => priority;

export function lastRank(definition: Definition): QueueRank {
  return [priorityIn(definition), Infinity, 0];
}

export function rankOf(cell: CellModel, wait: WaitEntity): QueueRank {
  return [priorityIn(cell.definitionOf(wait)), cell.workloadOf(wait)?.arrival ?? 0, wait.instances[0] ?? 0];
}

export function isAhead([priority, arrival, instance]: QueueRank, other: QueueRank): boolean {
  return (other[0] - priority || arrival - other[1] || instance - other[2]) < 0;
}

/** The cell as a request of this rank sees it: capacity reserved for requests ahead of it counts as used. */
export function seenFrom(cell: CellModel, rank: QueueRank, gone: readonly FleetEntity[] = []): CellModel {
  const seen = cell.without(gone);
  for (const wait of cell.all('wait')) {
    if (!isAhead(rankOf(cell, wait), rank)) continue;
    for (const place of wait.reservation?.places ?? [])
      seen.occupants.push({ ...place, definition: {}, starting: false, exclusive: false });
  }
  return seen;
}

export function evictableBelow(cell: CellModel, priority: number): InstanceEntity[] {
  if (cell.policy.preemption === false) return [];
  return cell.all('instance').filter((instance) => {
    const definition = cell.definitionOf(instance);
    return definition.preemptible !== false && priorityIn(definition) < priority;
  });
}

export function excludingHosts(definition: Definition, hosts: readonly string[] = []): Definition {
  return {
    ...definition,
    hosts: { ...definition.hosts, except: [...(definition.hosts?.except ?? []), ...hosts] },
  };
}

export function canPlace(cell: CellModel, wait: WaitEntity, gone: readonly InstanceEntity[] = []): boolean {
  const { length } = wait.instances;
  const definition = excludingHosts(cell.definitionOf(wait), wait.failedOn);
  return maxThatFit(seenFrom(cell, rankOf(cell, wait), gone), definition, length) === length;
}
