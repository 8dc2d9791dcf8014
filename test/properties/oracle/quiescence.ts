import type { InstanceEntity } from '@berth/state';
import { maxThatFit } from './brute-force.ts';
import type { CellModel } from './cell-model.ts';
import { canPlace, evictableBelow, excludingHosts, lastRank, priorityIn, seenFrom } from './queue.ts';
import { isOverCapacity, nameOf } from './transitions.ts';

/** Yields the work that Berth should have done before it became idle. */
export function* unfinishedWorkIn(cell: CellModel): Generator<string> {
  yield* needlessWaits(cell);
  yield* stalledDrains(cell);
  yield* unresolvedOverloads(cell);
}

function* needlessWaits(cell: CellModel): Generator<string> {
  for (const wait of cell.all('wait')) {
    const { workload, instances, reservation } = wait;
    const awaitsCleaning = reservation?.places.some(({ host }) => cell.conditionOf(host)?.cleaning);
    if (canPlace(cell, wait)) yield `${workload}/${instances} waits, although it fits`;
    else if (!awaitsCleaning && canPlace(cell, wait, evictableBelow(cell, priorityIn(cell.definitionOf(wait)))))
      yield `${workload}/${instances} waits, although it could evict`;
  }
}

function* stalledDrains(cell: CellModel): Generator<string> {
  for (const { provider, status, drain } of cell.all('condition')) {
    if (status !== 'draining') continue;
    const users = cell
      .all('instance')
      .filter((instance) =>
        [instance, instance.move ?? instance].some(
          ({ host, allocations }) => host === provider || provider in allocations,
        ),
      );
    if (users.length === 0 && drain?.ids.length) yield `${provider} is empty, and was not reported drained`;
    if (users.some(({ move }) => move)) continue;
    for (const user of users) if (couldLeave(cell, user)) yield `${nameOf(user)} could leave ${provider}`;
  }
}

function couldLeave(cell: CellModel, instance: InstanceEntity): boolean {
  const { host, exclusive, failedOn = [], failedMoves = [] } = instance;
  const definition = excludingHosts(cell.definitionOf(instance), [host, ...failedOn, ...failedMoves]);
  if (exclusive || definition.movable === false || instance.movesPausedUntil !== undefined) return false;
  return maxThatFit(seenFrom(cell, lastRank(definition), [instance]), definition, 1) === 1;
}

/** A host that holds only preemptible instances can always be brought within its capacity. */
function* unresolvedOverloads(cell: CellModel): Generator<string> {
  for (const { name } of cell.policy.overCapacity === 'shed' ? cell.hosts : []) {
    const users = cell.all('instance').filter(({ host, move }) => host === name || move?.host === name);
    const mustStay = (user: InstanceEntity) => user.move || cell.definitionOf(user).preemptible === false;
    if (isOverCapacity(cell, name) && !users.some(mustStay)) yield `${name} stays over capacity`;
  }
}
