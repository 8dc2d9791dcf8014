// An arrangement is what one claim does: it places some tasks, all or none, after evicting some victims.
import { getOrInsert } from '@berth/base';
import type { Fleet } from '../fleet/fleet.ts';
import { TentativeChanges } from '../fleet/tentative-changes.ts';
import type { Proposal } from '../formats/claims.ts';
import type { InstanceEntity, Place } from '../formats/entities.ts';
import { allocationEntries, allocationsFrom } from '../model/allocations.ts';
import { amountsOfConsumer, useKindOf } from '../model/consumer-amounts.ts';
import { type GroupMembership, membershipsOf } from '../model/groups.ts';
import { isHardAffinity, type Needs } from '../model/needs.ts';
import { inboundOccupant, occupantsOf, providersOf } from '../model/occupants.ts';
import { partAllocationsOf } from '../model/picks.ts';
import { type StayChanges, staysOf } from '../model/stays.ts';
import { amountsFor } from '../model/tenant-account.ts';
import { admitsAll, checkAdmissionOfTask } from './admission.ts';
import { changesDomain } from './affinity.ts';
import { allFit } from './check-placement.ts';
import { assumeEvictions, definitionOfInstance, mayEvict, mayEvictTogether, minimalVictims } from './eviction.ts';
import { evictionUnitsOf } from './gangs.ts';
import { mayRelocate, mustLeave } from './relocation.ts';
import { moverOf, type PlacedTask, type Task, taskOf, withPlacements } from './tasks.ts';

export interface Arrangement {
  readonly tasks: readonly PlacedTask[];
  readonly victims: readonly InstanceEntity[];
}

/** A proposal together with the pool shares that its instance keeps. */
export function placeOf(proposal: Proposal, { shares }: Needs): Place {
  const { host, allocations } = proposal;
  if (!shares) return { host, allocations };
  return { host, allocations: allocationsFrom([allocations, shares.allocations].flatMap(allocationEntries)) };
}

/**
 * The fleet as the tasks of one arrangement see it. An instance that moves still holds its source, but its soft
 * groups disregard the source. So do its hard affinity groups, so that all their members can change domain together.
 */
export class Departures {
  readonly #tentative: TentativeChanges;
  readonly #sources = new Map<Task, TentativeChanges>();

  constructor(tasks: readonly Task[], tentative: TentativeChanges) {
    this.#tentative = tentative;
    for (const task of tasks) {
      const mover = moverOf(task);
      if (!mover) continue;
      tentative.remove([mover]);
      this.#sources.set(task, tentative.nested());
      this.#countSource(task, mover);
    }
  }

  /** Runs `work` while the task's own source is in no group. For a place on the same host, the source is gone too. */
  whileLeaving<Result>(task: Task, isOnSameHost: boolean, work: () => Result): Result {
    const mover = moverOf(task);
    if (!mover || (!isOnSameHost && task.needs.memberships.every(disregardsSource))) return work();
    const source = this.#sources.get(task);
    source?.undo();
    try {
      if (isOnSameHost) source?.hold(task.needs.shares?.allocations ?? {});
      else source?.add(mover, []);
      return work();
    } finally {
      source?.undo();
      this.#countSource(task, mover);
    }
  }

  allFit(task: Task, proposals: readonly Proposal[]): boolean {
    const isOnSameHost = proposals[0]?.host === moverOf(task)?.host;
    return this.whileLeaving(task, isOnSameHost, () => allFit(proposals, task.needs, this.#tentative.fleet));
  }

  /** Counts the task's new place in `tentative`. */
  static arrive(task: Task, proposal: Proposal, tentative: TentativeChanges): void {
    addPlace(task, proposal, disregardsSource, tentative);
  }

  #countSource(task: Task, mover: InstanceEntity): void {
    const others = task.needs.memberships.filter((membership) => !disregardsSource(membership));
    this.#sources.get(task)?.add(mover, others);
  }
}

function disregardsSource({ policy, soft }: GroupMembership): boolean {
  return soft || policy === 'affinity';
}

/** A move within one host counts again only in the groups that it `hasLeft`. */
function addPlace(
  task: Task,
  proposal: Proposal,
  hasLeft: (group: GroupMembership) => boolean,
  tentative: TentativeChanges,
): void {
  const { needs, consumer } = task;
  const mover = moverOf(task);
  const occupant = mover ? inboundOccupant(mover, placeOf(proposal, needs)) : proposal;
  if (consumer) tentative.unreserve(consumer);
  tentative.add(occupant, proposal.host === mover?.host ? needs.memberships.filter(hasLeft) : needs.memberships);
}

/** Whether each task has a placement for each of its instances, and all of them fit now. */
export function tasksFit(tasks: readonly PlacedTask[], fleet: Fleet): boolean {
  if (!tasks.every(placesEachInstance)) return false;
  const [only] = tasks;
  if (only && tasks.length === 1 && !moverOf(only)) return allFit(only.placements, only.needs, fleet);
  return TentativeChanges.whatIfUntracked(fleet, (tentative) => {
    const departures = new Departures(tasks, tentative);
    for (const { consumer } of tasks) if (consumer) tentative.unreserve(consumer);
    return tasks.every((task) => {
      if (!departures.allFit(task, task.placements)) return false;
      for (const proposal of task.placements) Departures.arrive(task, proposal, tentative);
      return true;
    });
  });
}

function placesEachInstance({ instances, placements }: PlacedTask): boolean {
  return placements.length === instances.length && placements.every(({ instance }, at) => instance === instances[at]);
}

/** The arrangement with only those of the candidates that it needs as victims, or undefined if it doesn't fit. */
export function arrangementOf(
  tasks: readonly PlacedTask[],
  candidates: readonly InstanceEntity[],
  fleet: Fleet,
): Arrangement | undefined {
  if (candidates.length === 0) return tasksFit(tasks, fleet) ? { tasks, victims: [] } : undefined;
  const affectedBy = affectedTasks(tasks, fleet);
  const victims = minimalVictims(candidates, fleet, (back) => tasksFit(back ? affectedBy(back) : tasks, fleet));
  return victims && { tasks, victims };
}

/** A boot may have a thousand instances and as many victims, so only those that a victim touches are checked again. */
function affectedTasks(tasks: readonly PlacedTask[], fleet: Fleet): (victim: InstanceEntity) => readonly PlacedTask[] {
  const [task] = tasks;
  if (!task || tasks.length > 1 || moverOf(task)) return () => tasks;
  const byProvider = new Map<string, Proposal[]>();
  for (const proposal of task.placements)
    for (const name of providersOf(proposal)) getOrInsert(byProvider, name, () => []).push(proposal);
  return (victim) => {
    const groups = membershipsOf(definitionOfInstance(victim, fleet)).map(({ group }) => group);
    if (task.needs.memberships.some(({ group }) => groups.includes(group))) return tasks;
    const names = occupantsOf(victim).flatMap((occupant) => [...providersOf(occupant)]);
    const placements = [...new Set(names.flatMap((name) => byProvider.get(name) ?? []))];
    return [{ ...task, placements, instances: placements.map(({ instance }) => instance) }];
  };
}

/** Counts the arrangement as the ledger will, once its claim is accepted. */
export function assumeArrangement({ tasks, victims }: Arrangement, tentative: TentativeChanges): void {
  assumeEvictions(victims, () => tasksFit(tasks, tentative.fleet), tentative);
  if (tentative.fleet.spareRoom?.planner) tentative.changeStays(stayChangesOf(tasks, tentative.fleet));
  for (const task of tasks) {
    chargeTenant(task, tentative);
    if (task.consumer) tentative.markPlaced(task.consumer);
    if (task.consumer?.type === 'instance') tentative.markLeaving(task.consumer);
    for (const proposal of task.placements) addPlace(task, proposal, ({ soft }) => soft, tentative);
  }
}

export function stayChangesOf(tasks: readonly PlacedTask[], fleet: Fleet): StayChanges {
  return {
    removed: tasks.flatMap(({ consumer }) =>
      consumer ? staysOf(consumer, definitionOfInstance(consumer, fleet)) : [],
    ),
    added: tasks.flatMap(({ needs, placements }) =>
      placements.map((proposal) => ({
        definition: needs.definition,
        host: proposal.host,
        place:
          needs.shares || fleet.pools.size > 0
            ? { ...placeOf(proposal, needs), forParts: partAllocationsOf(proposal, needs) }
            : proposal,
      })),
    ),
  };
}

export function areAdmitted(tasks: readonly Task[], fleet: Fleet): boolean {
  if (admitsAll(tasks[0]?.needs.definition ?? {}, fleet)) return true;
  if (tasks.length === 1) return !checkAdmissionOfTask(tasks[0] as Task, fleet);
  return TentativeChanges.whatIf(fleet, (tentative) => tasks.every((task) => admitTentatively(task, tentative)));
}

/** Whether the task passes admission. If so, it counts for the next one. */
export function admitTentatively(task: Task, tentative: TentativeChanges): boolean {
  if (checkAdmissionOfTask(task, tentative.fleet)) return false;
  chargeTenant(task, tentative);
  return true;
}

function chargeTenant({ consumer, needs, instances }: Task, tentative: TentativeChanges): void {
  const { definition, totals } = needs;
  if (consumer?.type === 'instance' || tentative.fleet.tenants.set.size === 0) return;
  const amounts = consumer ? amountsOfConsumer(consumer, definition) : amountsFor(totals, instances.length);
  tentative.charge(definition, 'placed', amounts);
  if (consumer) tentative.charge(definition, useKindOf(consumer, definition), amounts, -1);
}

/** An arrangement from an earlier plan, with the victims that it needs now, or undefined if it no longer holds. */
export function stillValid(planned: Arrangement, fleet: Fleet): Arrangement | undefined {
  const isPending = ({ consumer }: Task): boolean =>
    !consumer ||
    (fleet.isCounted(consumer) &&
      (consumer.type === 'wait' ? !fleet.isPlacedTentatively(consumer) : mayRelocate(consumer, fleet)));
  if (!planned.tasks.every(isPending)) return undefined;
  const tasks = planned.tasks.map((task) =>
    task.consumer ? withPlacements(taskOf(task.consumer, fleet), task.placements) : task,
  );
  if (!areAdmitted(tasks, fleet)) return undefined;
  const isEvictable = (victim: InstanceEntity): boolean =>
    fleet.isCounted(victim) &&
    tasks.every(({ consumer }) => consumer !== victim) &&
    tasks.some(({ needs }) => mayEvict(needs, victim, fleet));
  const units = evictionUnitsOf(planned.victims, fleet).filter((unit) => unit.every(isEvictable));
  const arrangement = arrangementOf(tasks, units.flat(), fleet);
  return arrangement && mayEvictTogether((tasks[0] as Task).needs, arrangement.victims, fleet)
    ? arrangement
    : undefined;
}

/** Moves need not start together unless one takes a hard affinity group to another domain. */
export function independentParts(arrangement: Arrangement, fleet: Fleet): Arrangement[] {
  const { tasks, victims } = arrangement;
  const keepsDomains = (task: PlacedTask): boolean =>
    task.needs.memberships
      .filter(isHardAffinity)
      .every((group) => task.placements.every((to) => !changesDomain(moverOf(task) ?? to, to, group, fleet)));
  if (tasks.length === 1 || !tasks.some(moverOf) || !tasks.every(keepsDomains)) return [arrangement];
  // A member that only made way for the others has no claim of its own, so it must go in theirs.
  if (tasks.some(({ consumer }) => consumer?.type === 'instance' && !mustLeave(consumer, fleet))) return [arrangement];
  return tasks.map((task) => ({ tasks: [task], victims }));
}
