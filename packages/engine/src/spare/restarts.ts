// Restarts what has lost its host in such a way that the rest of it keeps its room.
import {
  type Arrangement,
  arrangementOf,
  bookingFits,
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
  type Stay,
  stayChangesOf,
  staysOf,
  taskOf,
  withPlacements,
} from '@berth/state';
import type { PlacementsAndVictims } from '../preemption/preemptor.ts';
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

/** Finds other room for a booking that has lost its own: not what restarts need now nor, if possible, in the same loss. */
export function rebook(
  needs: Needs,
  find: (needs: Needs) => PlacementsAndVictims | undefined,
  planner: RestartPlanner,
  fleet: Fleet,
): PlacementsAndVictims | undefined {
  const consumer = fleet.wait(needs.workload ?? '', needs.rank.instance);
  const task = { needs, consumer, instances: consumer?.instances ?? [] };
  const stays = consumer ? staysOf(consumer, needs.definition) : [];
  const domains = new Set(stays.flatMap(({ host = '' }) => planner.sites.get(host)?.domain ?? []));
  const ofLoss = [...new Set([...domains].flatMap((domain) => planner.plansOf(domain)))];
  const keeps = (plans: readonly RestartPlan[], placements: readonly Proposal[]): boolean =>
    !planner.tryChanges(stayChangesOf([withPlacements(task, placements)], fleet), () => true, plans);
  const search = (plans: readonly RestartPlan[]): PlacementsAndVictims | undefined => {
    const excludedHosts = [...(needs.excludedHosts ?? [])];
    for (let attempt = 0; attempt < MAX_REBOOKING_ATTEMPTS; attempt++) {
      const found = find({ ...needs, excludedHosts: [...excludedHosts] });
      if (!found || keeps(plans, found.placements)) return found;
      excludedHosts.push(...found.placements.map(({ host }) => host));
    }
    return undefined;
  };
  const best = search([planner.pending, ...ofLoss]);
  if (best || !ofLoss[0]) return best;
  const placements = proposalsFor(stays, ofLoss[0], planner);
  const isUsable = placements.length === stays.length && bookingFits(withPlacements(task, placements), fleet);
  return isUsable && keeps([planner.pending], placements) ? { placements, victims: [] } : search([planner.pending]);
}

/** The plan's last slots, which it gives up when it has fewer instances. `taken` counts them over several calls. */
function proposalsFor(
  stays: readonly Stay[],
  plan: RestartPlan,
  planner: RestartPlanner,
  taken = new Map<Kind, number>(),
): Proposal[] {
  return stays.flatMap((stay, index) => {
    const kind = planner.kindOf(stay);
    taken.set(kind, (taken.get(kind) ?? 0) + 1);
    const slot = plan.slotsOf(kind).at(-(taken.get(kind) as number));
    return slot ? proposalOf(index, slot.site.tree, slot.picks) : [];
  });
}

function inSlotsOf(plan: RestartPlan, wait: Consumer, planner: RestartPlanner, fleet: Fleet): Arrangement | undefined {
  const taken = new Map<Kind, number>();
  const tasks = pendingWith(wait, fleet).flatMap((consumer): PlacedTask | [] => {
    const task = taskOf(consumer, fleet);
    if (consumer.type === 'instance' || !task.needs.rank.usesSpareRoom) return [];
    const stays = staysOf(consumer, definitionOfInstance(consumer, fleet));
    return withPlacements(task, proposalsFor(stays, plan, planner, taken));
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
