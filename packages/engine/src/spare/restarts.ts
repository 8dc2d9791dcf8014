// Restarts what has lost its host in such a way that the rest of it keeps its room.
import {
  type Arrangement,
  arrangementOf,
  type Consumer,
  definitionOfInstance,
  evictionUnitsOf,
  type Fleet,
  mayEvict,
  type PlacedTask,
  pendingWith,
  proposalOf,
  providersOf,
  stayChangesOf,
  staysOf,
  taskOf,
  withPlacements,
} from '@berth/state';
import type { Kind } from './kinds.ts';
import type { RestartPlanner } from './planner.ts';

/**
 * Takes the `best` arrangement unless that spoils the plan, and otherwise the plan's own slots. Returns undefined if the
 * plan doesn't cover all that waits, since priorities must then decide.
 */
export function arrangeRestart(
  wait: Consumer,
  best: () => Arrangement | undefined,
  planner: RestartPlanner,
  fleet: Fleet,
): Arrangement | undefined {
  const { pending, lastUsed } = planner;
  if (pending.missing > 0) return undefined;
  const found = best();
  // A domain may fail host by host, so its plan must still hold too.
  const plans = lastUsed ? [pending, lastUsed] : [pending];
  if (found && !planner.tryChanges(stayChangesOf(found.tasks, fleet), () => true, plans)) return found;
  return inPlannedSlots(wait, planner, fleet) ?? found;
}

function inPlannedSlots(wait: Consumer, planner: RestartPlanner, fleet: Fleet): Arrangement | undefined {
  const taken = new Map<Kind, number>();
  const tasks = pendingWith(wait, fleet).flatMap((consumer): PlacedTask | [] => {
    const task = taskOf(consumer, fleet);
    if (consumer.type === 'instance' || !task.needs.rank.usesSpareRoom) return [];
    const proposals = staysOf(consumer, definitionOfInstance(consumer, fleet)).flatMap((stay) => {
      const kind = planner.kindOf(stay);
      taken.set(kind, (taken.get(kind) ?? 0) + 1);
      // The plan gives up its last slots when it has fewer instances.
      const slot = planner.pending.slotsOf(kind).at(-(taken.get(kind) as number));
      return slot ? proposalOf(0, slot.site.tree, slot.picks) : [];
    });
    return withPlacements(task, proposals);
  });
  const inTheWay = tasks.flatMap(({ needs, placements }) =>
    [
      ...placements.flatMap((place) =>
        [...providersOf(place)].flatMap((name) => [...(fleet.provider(name)?.instances ?? [])]),
      ),
      ...needs.memberships.flatMap((group) => [...fleet.groups.instances(group)]),
    ].filter((instance) => mayEvict(needs, instance, fleet)),
  );
  return arrangementOf(tasks, evictionUnitsOf(inTheWay, fleet).flat(), fleet);
}
