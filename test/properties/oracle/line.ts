import type { Definition, FleetEntity, InstanceEntity, WaitEntity } from '@berth/contracts';
import { mostThatFit } from './brute-force.ts';
import type { Cell } from './cell.ts';

/** Priority, arrival and first instance. What isn't waiting comes last among its priority. */
export type Turn = readonly [priority: number, arrival: number, instance: number];

export const priorityIn = ({ priority = 0 }: Definition): number => priority;

export function lastTurn(definition: Definition): Turn {
  return [priorityIn(definition), Infinity, 0];
}

export function turnOf(cell: Cell, wait: WaitEntity): Turn {
  return [priorityIn(cell.definitionOf(wait)), cell.workloadOf(wait)?.arrival ?? 0, wait.instances[0] ?? 0];
}

export function isAhead([priority, arrival, instance]: Turn, other: Turn): boolean {
  return (other[0] - priority || arrival - other[1] || instance - other[2]) < 0;
}

/** The cell as it looks from a place in line: the room that is held for those ahead is taken. */
export function seenFrom(cell: Cell, turn: Turn, gone: readonly FleetEntity[] = []): Cell {
  const seen = cell.without(gone);
  for (const wait of cell.all('wait')) {
    if (!isAhead(turnOf(cell, wait), turn)) continue;
    for (const place of wait.reservation?.places ?? [])
      seen.residents.push({ ...place, definition: {}, starting: false, exclusive: false });
  }
  return seen;
}

export function evictableBelow(cell: Cell, priority: number): InstanceEntity[] {
  if (cell.policy.preemption === false) return [];
  return cell.all('instance').filter((instance) => {
    const definition = cell.definitionOf(instance);
    return definition.preemptible !== false && priorityIn(definition) < priority;
  });
}

export function shunning(definition: Definition, hosts: readonly string[] = []): Definition {
  return {
    ...definition,
    hosts: { ...definition.hosts, except: [...(definition.hosts?.except ?? []), ...hosts] },
  };
}

export function hasRoomFor(cell: Cell, wait: WaitEntity, gone: readonly InstanceEntity[] = []): boolean {
  const { length } = wait.instances;
  const definition = shunning(cell.definitionOf(wait), wait.failedOn);
  return mostThatFit(seenFrom(cell, turnOf(cell, wait), gone), definition, length) === length;
}
