// Plans for many consumers at once, such as all that a drain or a failover has to place. Units are added by priority
// and then largest first. One that doesn't fit beside those before it makes the search arrange them all anew, so it is
// left out only if it can't be placed without giving up one of them.
import {
  type Arrangement,
  assumeArrangement,
  awaitsCleaning,
  byQueueOrder,
  type Consumer,
  equivalenceKeyOf,
  hardAffinitiesAmong,
  type QueueRank,
  type Task,
  TentativeChanges,
  taskOf,
} from '@berth/state';
import { unlessPluginFails } from '../plugins/guards.ts';
import type { Placer } from './placer.ts';
import { ArrangementSearch, type Unit } from './search.ts';
import { groupSizesAmong, lackOn, sizeAmong, totalsOf } from './totals.ts';
import { arrangeConsumer, couldEvict } from './units.ts';

export interface JointPlan {
  readonly arrangements: readonly Arrangement[];
  /** The units that fit the free capacity by themselves, but that the search gave up on. A solver may do better. */
  readonly undecided: ReadonlyArray<readonly Task[]>;
}

interface Candidate {
  readonly tasks: readonly Task[];
  /** Equal for units that fit or fail alike. */
  readonly key: object;
  /** Its arrangement if there were no other unit, or that of an equivalent unit. */
  readonly alone: Arrangement;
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
    if (candidates.length < 2) return { arrangements: candidates.map(({ alone }) => alone), undecided: [] };
    const plan = new GrowingPlan(candidates, placer, tentative.nested());
    for (const candidate of plan.inOrder) unlessPluginFails(() => plan.add(candidate));
    return plan.result;
  });
}

/** The units that could be placed if they were the only one. */
function candidatesAmong(classes: ReadonlyArray<readonly Consumer[]>, placer: Placer): Candidate[] {
  const { fleet } = placer;
  const candidates: Candidate[] = [];
  const [covered, failed] = [new Set<Consumer | undefined>(), new Set<Consumer>()];
  for (const consumers of classes) {
    const isGrouped = hardAffinitiesAmong(consumers.slice(0, 1), fleet).length > 0;
    let alone: Arrangement | undefined;
    for (const consumer of consumers) {
      if (covered.has(consumer)) continue;
      if (isGrouped || !alone) alone = unlessPluginFails(() => arrangeConsumer(consumer, failed, placer));
      if (!alone) break;
      const tasks = isGrouped ? alone.tasks : [taskOf(consumer, fleet)];
      if (tasks.some((task) => covered.has(task.consumer))) continue;
      for (const task of tasks) covered.add(task.consumer);
      candidates.push({ tasks, key: tasks.length > 1 ? tasks : consumers, alone });
    }
  }
  return candidates;
}

/** The units accepted so far. The fleet counts their arrangements. */
class GrowingPlan {
  readonly inOrder: readonly Candidate[];
  readonly #placer: Placer;
  readonly #tentative: TentativeChanges;
  readonly #search: ArrangementSearch;
  readonly #sizes: ReadonlyMap<Unit['tasks'], number>;
  #accepted = new Map<Unit['tasks'], Arrangement>();
  /** The keys of the units that found no free capacity, and of those that found no victims either. */
  readonly #failed = { free: new Set<object>(), evicting: new Set<object>() };
  readonly #givenUp = new Set<object>();

  constructor(candidates: readonly Candidate[], placer: Placer, tentative: TentativeChanges) {
    const sizeOf = sizeAmong(candidates.flatMap(({ tasks }) => tasks));
    this.#sizes = new Map(candidates.map(({ tasks }) => [tasks, sizeOf(totalsOf(tasks))]));
    this.#placer = placer;
    this.#tentative = tentative;
    this.#search = new ArrangementSearch(placer);
    const ranked = candidates.map((candidate) => ({ candidate, rank: rankOfUnit(candidate.tasks) }));
    this.inOrder = ranked
      .sort(
        (a, b) =>
          b.rank.priority - a.rank.priority ||
          this.#bySize(a.candidate.tasks, b.candidate.tasks) ||
          byQueueOrder(a.rank, b.rank),
      )
      .map(({ candidate }) => candidate);
  }

  get result(): JointPlan {
    const isUndecided = ({ tasks, key }: Candidate): boolean =>
      this.#givenUp.has(key) && this.#accepted.get(tasks)?.victims.length !== 0;
    const undecided = this.inOrder.filter(isUndecided).map(({ tasks }) => tasks);
    return { arrangements: [...this.#accepted.values()], undecided };
  }

  add(candidate: Candidate): void {
    const { tasks, key, alone } = candidate;
    const { fleet } = this.#placer;
    const { free, evicting } = this.#failed;
    if (alone.victims.length === 0 && !free.has(key)) {
      if (this.#addOnTop({ tasks, mayEvict: false }) || this.#rearrangeFor(candidate, false)) return;
      free.add(key);
    }
    const mayEvict =
      couldEvict(tasks, fleet) && !tasks.some(({ consumer }) => consumer && awaitsCleaning(consumer, fleet));
    if (!mayEvict || evicting.has(key)) return;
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
    const before = this.#accepted;
    // The newcomer goes first, as it has proved hard to place.
    const units = [tasks, ...[...before.keys()].sort((a, b) => this.#bySize(a, b))].map((each) => ({
      tasks: each,
      mayEvict: mayEvict || Boolean(before.get(each)?.victims.length),
    }));
    const { hasBudget } = this.#search;
    this.#search.hitLimit = !hasBudget;
    if (hasBudget) {
      this.#tentative.undo();
      try {
        const found = this.#search.run(units, true);
        if (found)
          this.#accepted = new Map(found.map((arrangement, index) => [units[index]?.tasks ?? [], arrangement]));
      } finally {
        for (const arrangement of this.#accepted.values()) assumeArrangement(arrangement, this.#tentative);
      }
    }
    if (this.#accepted === before && this.#search.hitLimit && !mayEvict) this.#givenUp.add(key);
    return this.#accepted !== before;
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
    return (this.#sizes.get(b) ?? 0) - (this.#sizes.get(a) ?? 0);
  }
}

/** A unit is as urgent as its most urgent task. */
function rankOfUnit(tasks: readonly Task[]): QueueRank {
  return tasks.map(({ needs }) => needs.rank).reduce((a, b) => (byQueueOrder(b, a) < 0 ? b : a));
}
