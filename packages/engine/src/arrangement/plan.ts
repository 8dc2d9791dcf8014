// Plans for many consumers at once, such as all that a drain or a failover has to place. Units are added by priority
// and then largest first. One that doesn't fit beside those before it makes the search arrange them all anew, so it is
// left out only if it can't be placed without giving up one of them.
import { getOrInsert } from '@berth/base';
import {
  type Arrangement,
  assumeArrangement,
  awaitsCleaning,
  byPrecedence,
  byQueueOrder,
  type Consumer,
  equivalenceKeyOf,
  gangWaitsWith,
  hardAffinitiesAmong,
  pendingWith,
  type QueueRank,
  type Task,
  TentativeChanges,
  taskOf,
} from '@berth/state';
import { unlessPluginFails } from '../plugins/guards.ts';
import { lackOn } from '../preemption/lack.ts';
import { anchoredGroupsOf, overfillsADomain } from './domains.ts';
import type { Placer } from './placer.ts';
import { ArrangementSearch, type Unit } from './search.ts';
import { groupSizesAmong, sizeAmong, totalsOf } from './totals.ts';
import { arrangeConsumer, couldEvict, variantsWithinBudgets } from './units.ts';

export interface JointPlan {
  readonly arrangements: readonly Arrangement[];
  /** The units that might fit the free capacity, but that the search gave up on. A solver may do better. */
  readonly undecided: ReadonlyArray<readonly Task[]>;
}

interface Candidate {
  readonly tasks: readonly Task[];
  /** Equal for units that fit or fail alike. */
  readonly key: object;
  /** Its arrangement if there were no other unit, or that of an equivalent unit. */
  readonly alone?: Arrangement;
  /** Whether the search for free capacity gave up even without the other units. */
  readonly isUndecided?: boolean;
}

/** `classes` are lists of consumers with equal needs, each in queue order. */
export function planTogether(classes: ReadonlyArray<readonly Consumer[]>, placer: Placer): JointPlan {
  return TentativeChanges.whatIf(placer.fleet, (tentative) => {
    for (const instance of classes.flat().filter((consumer) => consumer.type === 'instance')) {
      tentative.unreserve(instance);
      tentative.markLeaving(instance);
    }
    const units = candidatesAmong(classes, placer);
    const withGroupSize = groupSizesAmong(units.flatMap(({ tasks }) => tasks));
    const candidates = units.map((unit) => ({ ...unit, tasks: unit.tasks.map(withGroupSize) }));
    if (candidates.length < 2) {
      const undecided = candidates.flatMap(({ tasks, isUndecided }) => (isUndecided ? [tasks] : []));
      return { arrangements: candidates.flatMap(({ alone }) => alone ?? []), undecided };
    }
    const plan = new GrowingPlan(candidates, placer, tentative.nested());
    for (const candidate of plan.inOrder) unlessPluginFails(() => plan.add(candidate));
    return plan.result;
  });
}

/** The units that might be placed if they were the only one. */
function candidatesAmong(classes: ReadonlyArray<readonly Consumer[]>, placer: Placer): Candidate[] {
  const { fleet } = placer;
  const candidates: Candidate[] = [];
  const [covered, failed] = [new Set<Consumer | undefined>(), new Set<Consumer>()];
  for (const consumers of classes) {
    const isGrouped =
      hardAffinitiesAmong(consumers.slice(0, 1), fleet).length > 0 ||
      consumers.some((each) => gangWaitsWith(each, fleet).length > 0);
    let found: Omit<Candidate, 'key'> | undefined;
    for (const consumer of consumers) {
      if (covered.has(consumer)) continue;
      if (isGrouped || !found) found = unlessPluginFails(() => unitOf(consumer, failed, placer));
      if (!found) break;
      const tasks = isGrouped ? found.tasks : [taskOf(consumer, fleet)];
      if (tasks.some((task) => covered.has(task.consumer))) continue;
      for (const task of tasks) covered.add(task.consumer);
      candidates.push({ ...found, tasks, key: tasks.length > 1 ? tasks : consumers });
    }
  }
  return candidates;
}

/** What goes together with the consumer. A group may be too tight for the search even if there is no other unit. */
function unitOf(consumer: Consumer, failed: Set<Consumer>, placer: Placer): Omit<Candidate, 'key'> | undefined {
  const { fleet } = placer;
  const hasFailed = failed.has(consumer);
  const alone = arrangeConsumer(consumer, failed, placer);
  const givesUpOn = (tasks: readonly Task[]): boolean => {
    if (tasks.length < 2 || overfillsADomain(tasks, fleet)) return false;
    const search = new ArrangementSearch(placer);
    return !search.run([{ tasks, mayEvict: false }]) && search.hitLimit;
  };
  if (alone && !failed.has(consumer))
    return { tasks: alone.tasks, alone, isUndecided: alone.victims.length > 0 && givesUpOn(alone.tasks) };
  const pending = hasFailed ? [] : pendingWith(consumer, fleet).map((each) => taskOf(each, fleet));
  const variants = pending.length > 0 ? [...variantsWithinBudgets(pending, fleet)] : [];
  // Members that can go one by one do so if others stay, because then the solver keeps them in that domain too.
  const tasks = alone && anchoredGroupsOf(pending, fleet).length > 0 ? undefined : variants.find(givesUpOn);
  return tasks ? { tasks, isUndecided: true } : alone && { tasks: alone.tasks, alone };
}

/** The units accepted so far. The fleet counts their arrangements. */
class GrowingPlan {
  readonly inOrder: readonly Candidate[];
  readonly #placer: Placer;
  readonly #tentative: TentativeChanges;
  readonly #search: ArrangementSearch;
  readonly #sizeOf: (tasks: Unit['tasks']) => number;
  /** Those that belong to a unit. */
  readonly #consumers: Set<Consumer | undefined>;
  #accepted = new Map<Unit['tasks'], Arrangement>();
  /** The keys of the units that found no free capacity, and of those that found no victims either. */
  readonly #failed = { free: new Set<object>(), evicting: new Set<object>() };
  readonly #givenUp = new Set<object>();
  /** For a newcomer that can't fit in its groups' domains: its tasks with the members that would go along. */
  readonly #undecidedVariants = new Map<Unit['tasks'], Unit['tasks']>();

  constructor(candidates: readonly Candidate[], placer: Placer, tentative: TentativeChanges) {
    const tasks = candidates.flatMap((candidate) => candidate.tasks);
    const [sizeOf, sizes] = [sizeAmong(tasks), new Map<Unit['tasks'], number>()];
    this.#sizeOf = (unit) => getOrInsert(sizes, unit, () => sizeOf(totalsOf(unit)));
    this.#consumers = new Set(tasks.map(({ consumer }) => consumer));
    this.#placer = placer;
    this.#tentative = tentative;
    this.#search = new ArrangementSearch(placer);
    const ranked = candidates.map((candidate) => ({ candidate, rank: rankOfUnit(candidate.tasks) }));
    this.inOrder = ranked
      .sort(
        (a, b) =>
          byPrecedence(a.rank, b.rank) ||
          this.#bySize(a.candidate.tasks, b.candidate.tasks) ||
          byQueueOrder(a.rank, b.rank),
      )
      .map(({ candidate }) => candidate);
  }

  get result(): JointPlan {
    const isUndecided = ({ tasks, key }: Candidate): boolean =>
      this.#givenUp.has(key) && this.#accepted.get(tasks)?.victims.length !== 0;
    const undecided = this.inOrder.filter(isUndecided).map(({ tasks }) => this.#undecidedVariants.get(tasks) ?? tasks);
    return { arrangements: [...this.#accepted.values()], undecided };
  }

  add(candidate: Candidate): void {
    const { tasks, key, alone, isUndecided } = candidate;
    const { fleet } = this.#placer;
    const { free, evicting } = this.#failed;
    if (isUndecided) this.#givenUp.add(key);
    if (alone?.victims.length === 0 && !free.has(key)) {
      if (this.#addOnTop({ tasks, mayEvict: false }) || this.#rearrangeFor(candidate, false)) return;
      free.add(key);
    }
    const mayEvict =
      couldEvict(tasks, fleet) && !tasks.some(({ consumer }) => consumer && awaitsCleaning(consumer, fleet));
    if (!alone || !mayEvict || evicting.has(key)) return;
    if (!this.#addOnTop({ tasks, mayEvict }) && !this.#rearrangeFor(candidate, true)) evicting.add(key);
  }

  #addOnTop(unit: Unit): boolean {
    const [arrangement] = new ArrangementSearch(this.#placer).run([unit]) ?? [];
    if (!arrangement) return false;
    assumeArrangement(arrangement, this.#tentative);
    this.#accepted.set(unit.tasks, arrangement);
    return true;
  }

  #rearrangeFor({ tasks, key }: Candidate, mayEvict: boolean): boolean {
    if (!this.#mightHelp(tasks, mayEvict)) return false;
    // The newcomer goes first, as it has proved hard to place.
    const units = [tasks, ...[...this.#accepted.keys()].sort((a, b) => this.#bySize(a, b))].map((each) => ({
      tasks: each,
      mayEvict: mayEvict || Boolean(this.#accepted.get(each)?.victims.length),
    }));
    if (this.#rearrange(units)) return true;
    if (mayEvict) return false;
    if (!this.#search.hitLimit && this.#rearrangeWithCompanions(units)) return true;
    if (this.#search.hitLimit) this.#givenUp.add(key);
    return false;
  }

  /** The units don't fit while their groups keep their domains, so one at a time takes its healthy members along. */
  #rearrangeWithCompanions(units: readonly Unit[]): boolean {
    for (const [index, unit] of units.entries()) {
      const [, ...variants] = variantsWithinBudgets(unit.tasks, this.#placer.fleet);
      for (const tasks of variants) {
        const companions = tasks.slice(unit.tasks.length).map(({ consumer }) => consumer);
        if (companions.some((companion) => this.#consumers.has(companion))) break;
        const isFound = this.#rearrange(units.with(index, { ...unit, tasks }));
        if (!isFound && !this.#search.hitLimit) continue;
        for (const companion of companions) this.#consumers.add(companion);
        if (!isFound && index === 0) this.#undecidedVariants.set(unit.tasks, tasks);
        return isFound;
      }
    }
    return false;
  }

  /** Accepts these units in place of the present ones, if they all fit. */
  #rearrange(units: readonly Unit[]): boolean {
    this.#search.hitLimit = !this.#search.hasBudget;
    if (this.#search.hitLimit) return false;
    this.#tentative.undo();
    try {
      const found = this.#search.run(units, true);
      if (found) this.#accepted = new Map(found.map((arrangement, index) => [units[index]?.tasks ?? [], arrangement]));
      return found !== undefined;
    } finally {
      for (const arrangement of this.#accepted.values()) assumeArrangement(arrangement, this.#tentative);
    }
  }

  /** False if the free capacity falls short in total, or if all the instances are alike and so can't trade places. */
  #mightHelp(tasks: readonly Task[], mayEvict: boolean): boolean {
    const { fleet } = this.#placer;
    const { needs } = tasks[0] as Task;
    const staysOnHost = needs.sourceHost === undefined && tasks.some(({ consumer }) => consumer?.type === 'instance');
    if (!mayEvict && !staysOnHost && lackOn(fleet.hosts.values(), totalsOf(tasks), needs).size > 0) return false;
    const key = equivalenceKeyOf(needs, 1);
    const differs = (others: readonly Task[]): boolean =>
      others.some((task) => equivalenceKeyOf(task.needs, 1) !== key);
    return needs.memberships.length > 0 || [tasks, ...this.#accepted.keys()].some(differs);
  }

  #bySize(a: Unit['tasks'], b: Unit['tasks']): number {
    return this.#sizeOf(b) - this.#sizeOf(a);
  }
}

/** A unit is as urgent as its most urgent task. */
function rankOfUnit(tasks: readonly Task[]): QueueRank {
  return tasks.map(({ needs }) => needs.rank).reduce((a, b) => (byQueueOrder(b, a) < 0 ? b : a));
}
