// Turns the placements and evictions in a claim into an arrangement, if they hold.
import { jsonBytes, LIMITS } from '@berth/api';
import {
  areAdmitted,
  areCompanions,
  arrangementOf,
  type ClaimOf,
  type Companion,
  type Consumer,
  evictionUnitsOf,
  type Fleet,
  gangWaitsWith,
  type InstanceEntity,
  type InstanceRef,
  mayEvict,
  mayEvictTogether,
  mayRelocate,
  type Needs,
  type Place,
  type PlacedTask,
  type PlannedEviction,
  planEvictions,
  type Task,
  TentativeChanges,
  taskOf,
  tasksFit,
  victimsForAdmission,
} from '@berth/state';

type ArrangementFields = Pick<ClaimOf<'claim'>, 'with' | 'evicts'>;

export interface VerifiedArrangement {
  readonly tasks: readonly PlacedTask[];
  readonly evictions: readonly PlannedEviction[];
}

/** Returns the instance if it still has the claim id that the scheduler saw. */
export function resolveInstance({ workload, instance, claim }: InstanceRef, fleet: Fleet): InstanceEntity | undefined {
  const found = fleet.workload(workload)?.instances.get(instance);
  return found?.claim === claim ? found : undefined;
}

/**
 * Returns undefined unless the claim's own tasks and its companions all fit now. It drops victims that aren't needed.
 */
export function verifiedArrangement(
  own: readonly PlacedTask[],
  claim: ArrangementFields,
  fleet: Fleet,
): VerifiedArrangement | undefined {
  const tasks = withCompanionsOf(claim, own, fleet);
  if (!tasks) return undefined;
  const named = allowedVictims(
    claim,
    tasks.map(({ needs }) => needs),
    tasks,
    fleet,
  );
  const victims = named && victimsNeeded(tasks, named, fleet);
  if (victims?.length && !mayEvictTogether((tasks[0] as Task).needs, victims, fleet)) return undefined;
  return victims && { tasks, evictions: planEvictions(victims, fleet, () => tasksFit(tasks, fleet)) };
}

/** Those of the named victims that the tasks need gone, to be admitted and to fit. */
function victimsNeeded(
  tasks: readonly PlacedTask[],
  named: readonly InstanceEntity[],
  fleet: Fleet,
): readonly InstanceEntity[] | undefined {
  if (named.length === 0) return areAdmitted(tasks, fleet) ? arrangementOf(tasks, named, fleet)?.victims : undefined;
  const forLimit = victimsForAdmission(tasks, fleet, named);
  return (
    forLimit &&
    TentativeChanges.whatIfUntracked(fleet, (tentative) => {
      tentative.remove(forLimit);
      const forRoom = arrangementOf(
        tasks,
        named.filter((victim) => fleet.isCounted(victim)),
        fleet,
      )?.victims;
      return forRoom && [...forLimit, ...forRoom];
    })
  );
}

/** The tasks and those of the claim's `with`, or undefined if one of those may not go along. */
export function withCompanionsOf(
  { with: companions }: ArrangementFields,
  own: readonly PlacedTask[],
  fleet: Fleet,
): readonly PlacedTask[] | undefined {
  if (!companions)
    return own.some(({ consumer }) => consumer && gangWaitsWith(consumer, fleet).length > 0) ? undefined : own;
  const first = own.flatMap(({ consumer }) => consumer ?? []);
  const others = companions.flatMap((companion) => resolveCompanion(companion, fleet) ?? []);
  if (new Set([...first, ...others]).size !== first.length + companions.length) return undefined;
  if (!areCompanions(first, others, fleet)) return undefined;
  const tasks = others.map((each, index) => ({
    ...taskOf(each, fleet),
    placements: companions[index]?.placements ?? [],
  }));
  return [...own, ...tasks];
}

function resolveCompanion({ workload, instance, claim }: Companion, fleet: Fleet): Consumer | undefined {
  if (claim === undefined) {
    const wait = fleet.wait(workload, instance);
    return wait?.startAt === undefined ? wait : undefined;
  }
  const found = resolveInstance({ workload, instance, claim }, fleet);
  return found && mayRelocate(found, fleet) ? found : undefined;
}

/** The claim's victims that still exist, with their gangs, or undefined if none of the `evictors` may evict one of them. */
export function allowedVictims(
  { evicts }: ArrangementFields,
  evictors: readonly Needs[],
  tasks: readonly PlacedTask[],
  fleet: Fleet,
): InstanceEntity[] | undefined {
  if (!evicts) return [];
  const present = evicts.flatMap((ref) => resolveInstance(ref, fleet) ?? []);
  const named = evictionUnitsOf(present, fleet).flat();
  const movers = new Set(tasks.map(({ consumer }) => consumer));
  const isAllowed = (victim: InstanceEntity): boolean =>
    !movers.has(victim) && evictors.some((needs) => mayEvict(needs, victim, fleet));
  return named.every(isAllowed) ? named : undefined;
}

/** The limit on a result bounds the ledger's records too, as they hold at most two places for an instance. */
export function fitsInResult(places: readonly Place[]): boolean {
  return jsonBytes(places.map(({ allocations }) => allocations)) <= LIMITS.messageBytes;
}
