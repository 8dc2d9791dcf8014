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
import type { RestartPlan } from './restart-plan.ts';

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
  const keeps = (plans: readonly RestartPlan[], { tasks }: Arrangement): boolean =>
    !planner.tryChanges(stayChangesOf(tasks, fleet), () => true, plans);
  const found = best();
  if (found && keeps([pending].concat(lastUsed ?? []), found)) return found;
  const withTheRest = lastUsed?.missing === 0 ? inSlotsOf(lastUsed, wait, planner, fleet) : undefined;
  if (withTheRest && keeps([pending], withTheRest)) return withTheRest;
  return inSlotsOf(pending, wait, planner, fleet) ?? found;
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

function inSlotsOf(plan: RestartPlan, wait: Consumer, planner: RestartPlanner, fleet: Fleet): Arrangement | undefined {
  const taken = new Map<Kind, number>();
  const tasks = pendingWith(wait, fleet).flatMap((consumer): PlacedTask | [] => {
    const task = taskOf(consumer, fleet);
    if (consumer.type === 'instance' || !task.needs.rank.usesSpareRoom) return [];
    const proposals = staysOf(consumer, definitionOfInstance(consumer, fleet)).flatMap((stay) => {
      const kind = planner.kindOf(stay);
      taken.set(kind, (taken.get(kind) ?? 0) + 1);
      // The plan gives up its last slots when it has fewer instances.
      const slot = plan.slotsOf(kind).at(-(taken.get(kind) as number));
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
