import type { InstanceEntity, WaitEntity } from '@berth/state';
import { maxThatFit } from './brute-force.ts';
import type { CellModel } from './cell-model.ts';
import {
  canPlace,
  evictableBelow,
  excludingHosts,
  goingAsOne,
  keptSharesOf,
  priorityIn,
  rankOf,
  remainingNeedsOf,
  seenFrom,
} from './queue.ts';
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
    else if (!awaitsCleaning && canPlace(cell, wait, evictableBelow(cell, lowestPriorityWith(cell, wait))))
      yield `${workload}/${instances} waits, although it could evict`;
  }
}

function lowestPriorityWith(cell: CellModel, wait: WaitEntity): number {
  return Math.min(...goingAsOne(cell, wait).map((each) => priorityIn(cell.definitionOf(each))));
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
    const hasShares = cell.all('wait').some(({ shares }) => provider in (shares?.allocations ?? {}));
    if (users.length === 0 && !hasShares && drain?.ids.length)
      yield `${provider} is empty, and was not reported drained`;
    if (users.some(({ move }) => move)) continue;
    for (const user of users) if (couldLeave(cell, user)) yield `${nameOf(user)} could leave ${provider}`;
  }
}

/** Whether it fits another host, in free capacity or by evicting, while its group's other members stay. */
function couldLeave(cell: CellModel, instance: InstanceEntity): boolean {
  const { host, exclusive, movesPausedUntil, startsAfter } = instance;
  const definition = excludingHosts(remainingNeedsOf(cell, instance), [host]);
  if (exclusive || definition.movable === false || movesPausedUntil || startsAfter || cell.conditionOf(host)?.down)
    return false;
  const members = goingAsOne(cell, instance);
  const victims = evictableBelow(cell, priorityIn(definition)).filter((victim) => !members.includes(victim));
  const seen = seenFrom(cell, rankOf(cell, instance), [instance, ...victims]);
  seen.held.push(keptSharesOf(cell, instance));
  return !members.some((member) => member.type === 'instance' && member.move) && maxThatFit(seen, definition, 1) === 1;
}

/** A host that holds only preemptible instances can always be brought within its capacity. */
function* unresolvedOverloads(cell: CellModel): Generator<string> {
  for (const { name } of cell.policy.overCapacity === 'shed' ? cell.hosts : []) {
    const users = cell.all('instance').filter(({ host, move }) => host === name || move?.host === name);
    const mustStay = (user: InstanceEntity) =>
      user.move || user.reservation || cell.definitionOf(user).preemptible === false;
    if (isOverCapacity(cell, name) && !cell.conditionOf(name)?.down && !users.some(mustStay))
      yield `${name} stays over capacity`;
  }
}
