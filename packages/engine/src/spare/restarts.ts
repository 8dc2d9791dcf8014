// Restarts what has lost its host in such a way that the rest of it keeps its room.
import {
  type Arrangement,
  arrangementOf,
  type Consumer,
  definitionOfInstance,
  evictionUnitsOf,
  type Fleet,
  mayEvict,
  type Needs,
  type PlacedTask,
  type Proposal,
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
import type { Site } from './sites.ts';

const MAX_REBOOKING_ATTEMPTS = 64;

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
  // What is left of a domain that is wholly lost, such as a booking, needs its slots too.
  const isRestLost = lastUsed?.size && lastUsed.loss.domains.every(({ hosts }) => hosts.every(isOutOfService));
  const planned = isRestLost ? inPlannedSlots(wait, planner, fleet) : undefined;
  if (planned) return planned;
  const found = best();
  // A domain may fail host by host, so its plan must still hold too.
  const plans = lastUsed ? [pending, lastUsed] : [pending];
  if (found && !planner.tryChanges(stayChangesOf(found.tasks, fleet), () => true, plans)) return found;
  return inPlannedSlots(wait, planner, fleet) ?? found;
}

/** Finds other room for a booking that has lost its own, but not room that the rest of the same loss needs. */
export function rebook<Found extends { readonly placements: readonly Proposal[] }>(
  needs: Needs,
  find: (needs: Needs) => Found | undefined,
  planner: RestartPlanner,
  fleet: Fleet,
): Found | undefined {
  const consumer = fleet.wait(needs.workload ?? '', needs.rank.instance);
  const domains = consumer?.reservation?.places.flatMap(({ host }) => planner.sites.get(host)?.domain ?? []);
  const plans = [planner.pending, ...new Set(domains?.flatMap((domain) => planner.plansOf(domain)))];
  const excludedHosts = [...(needs.excludedHosts ?? [])];
  for (let attempt = 0; attempt < MAX_REBOOKING_ATTEMPTS; attempt++) {
    const found = find({ ...needs, excludedHosts: [...excludedHosts] });
    if (!found) break;
    const task = withPlacements({ needs, consumer, instances: consumer?.instances ?? [] }, found.placements);
    if (!planner.tryChanges(stayChangesOf([task], fleet), () => true, plans)) return found;
    excludedHosts.push(...found.placements.map(({ host }) => host));
  }
  return undefined;
}

function isOutOfService({ tree }: Site): boolean {
  return tree.root.unavailableReason !== undefined;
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
