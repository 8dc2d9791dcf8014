import type { InstanceEntity } from '@berth/contracts';
import { mostThatFit } from './brute-force.ts';
import type { Cell } from './cell.ts';
import { evictableBelow, hasRoomFor, lastTurn, priorityIn, seenFrom, shunning } from './line.ts';
import { isOverfull, nameOf } from './transitions.ts';

const MOST_FAILED_MOVES = 3;

/** What Berth should have done by the time that it has nothing more to say. */
export function* workLeftIn(cell: Cell): Generator<string> {
  yield* needlessWaits(cell);
  yield* idleDrains(cell);
  yield* unshedLoads(cell);
}

function* needlessWaits(cell: Cell): Generator<string> {
  for (const wait of cell.all('wait')) {
    const { workload, instances, reservation } = wait;
    const awaitsCleaning = reservation?.places.some(({ host }) => cell.conditionOf(host)?.cleaning);
    if (hasRoomFor(cell, wait)) yield `${workload}/${instances} waits, although there is room`;
    else if (
      !awaitsCleaning &&
      hasRoomFor(cell, wait, evictableBelow(cell, priorityIn(cell.definitionOf(wait))))
    )
      yield `${workload}/${instances} waits, although it could evict`;
  }
}

function* idleDrains(cell: Cell): Generator<string> {
  for (const { provider, status, drain } of cell.all('condition')) {
    if (status !== 'draining') continue;
    const users = cell
      .all('instance')
      .filter((instance) =>
        [instance, instance.move ?? instance].some(
          ({ host, allocations }) => host === provider || provider in allocations,
        ),
      );
    if (users.length === 0 && drain?.ids.length) yield `${provider} is empty, and was not called drained`;
    if (users.some(({ move }) => move)) continue;
    for (const user of users) if (couldLeave(cell, user)) yield `${nameOf(user)} could leave ${provider}`;
  }
}

function couldLeave(cell: Cell, instance: InstanceEntity): boolean {
  const { host, exclusive, failedOn = [], failedMoves = [] } = instance;
  const definition = shunning(cell.definitionOf(instance), [host, ...failedOn, ...failedMoves]);
  if (exclusive || definition.movable === false || failedMoves.length >= MOST_FAILED_MOVES) return false;
  return mostThatFit(seenFrom(cell, lastTurn(definition), [instance]), definition, 1) === 1;
}

/** A host that holds only preemptible instances can always be brought within its capacity. */
function* unshedLoads(cell: Cell): Generator<string> {
  for (const { name } of cell.policy.overCapacity === 'shed' ? cell.hosts : []) {
    const users = cell.all('instance').filter(({ host, move }) => host === name || move?.host === name);
    const mustStay = (user: InstanceEntity) => user.move || cell.definitionOf(user).preemptible === false;
    if (isOverfull(cell, name) && !users.some(mustStay)) yield `${name} stays over capacity`;
  }
}
