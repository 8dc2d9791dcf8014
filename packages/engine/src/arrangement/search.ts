// Finds places for several tasks at once, by depth-first search over the engine's choices for each instance. The first
// descent is plain greedy placement, largest first, and is usually enough.
import { LIMITS } from '@berth/api';
import { sumOf } from '@berth/base';
import {
  type Arrangement,
  assumeEvictions,
  Departures,
  equivalenceKeyOf,
  type Host,
  moverOf,
  type Proposal,
  type Task,
  TentativeChanges,
  withPlacements,
} from '@berth/state';
import type { PlacementsAndVictims } from '../preemption/preemptor.ts';
import { choicesFor, type Step } from './choices.ts';
import { domainsFor, openGroupsOf } from './domains.ts';
import type { Placer } from './placer.ts';
import { sizeAmong } from './totals.ts';

/** In choices that are taken back. A choice takes about 50 µs, or ten times that if it needs victims. */
const MAX_CHOICES = 3000;
const MAX_CHOICES_PER_DOMAIN = 500;
const EVICTION_WEIGHT = 10;

/** Tasks that are placed all or none. */
export interface Unit {
  readonly tasks: readonly Task[];
  readonly mayEvict: boolean;
}

/** One decision of the search. Each time that it yields, the fleet counts its next alternative. */
type Level = () => Generator<void>;

/** What the levels of one unit share. */
interface UnitState {
  readonly unit: Unit;
  readonly steps: ReadonlyArray<Pick<Step, 'task' | 'count'>>;
  departures?: Departures;
  /** By step. */
  readonly chosen: PlacementsAndVictims[];
  /** When to give up the domain that its group is trying. */
  deadline: number;
}

/** All calls of `run` share one budget for backtracking. */
export class ArrangementSearch {
  /** Whether a search gave up. If so, finding no arrangement doesn't prove that none exists. */
  hitLimit = false;
  readonly #placer: Placer;
  #spent = 0;
  /** The steps that have a choice, and the one that is looking for its next. */
  readonly #path: Step[] = [];

  constructor(placer: Placer) {
    this.#placer = placer;
  }

  get hasBudget(): boolean {
    return this.#spent < MAX_CHOICES;
  }

  /** Returns an arrangement for each unit, or undefined. `isRepeat` charges the budget for the first descent too. */
  run(units: readonly Unit[], isRepeat = false): Arrangement[] | undefined {
    const states = units.map((unit): UnitState => ({ unit, steps: stepsOf(unit), chosen: [], deadline: Infinity }));
    const levels = states.flatMap((state): Level[] => [
      () => this.#depart(state),
      ...state.steps.map((_, index) => () => this.#place(state, index)),
    ]);
    const stack: Array<Generator<void>> = [];
    if (isRepeat) this.#spent += levels.length / 2;
    try {
      for (let isPlaced = true; ; isPlaced = stack.at(-1)?.next().done === false) {
        if (isPlaced && stack.length === levels.length) return states.map(arrangementIn);
        if (isPlaced) stack.push((levels[stack.length] as Level)());
        else stack.pop();
        if (stack.length === 0) return undefined;
        if (!isPlaced && !this.hasBudget && stack.length > 1) {
          this.hitLimit = true;
          return undefined;
        }
      }
    } finally {
      for (const level of stack.reverse()) level.return(undefined);
    }
  }

  *#depart(state: UnitState): Generator<void> {
    const tentative = new TentativeChanges(this.#placer.fleet);
    try {
      state.departures = new Departures(state.unit.tasks, tentative);
      for (const { consumer } of state.unit.tasks) if (consumer) tentative.unreserve(consumer);
      yield;
    } finally {
      tentative.undo();
    }
  }

  *#place(state: UnitState, index: number): Generator<void> {
    const { task, count } = state.steps[index] as Step;
    const { tasks, mayEvict } = state.unit;
    const { fleet } = this.#placer;
    const step = { task, count, mayEvict, departures: state.departures as Departures, tried: this.#ruledOut(task) };
    const opensGroup = tasks.length > 1 && openGroupsOf(task, fleet).length > 0;
    const domains: Iterable<Host[] | undefined> = opensGroup
      ? domainsFor(task, tasks, mayEvict, this.#placer)
      : [undefined];
    const tentative = new TentativeChanges(fleet);
    this.#path.push(step);
    try {
      for (const hosts of domains) {
        if (opensGroup) state.deadline = this.#spent + state.steps.length + MAX_CHOICES_PER_DOMAIN;
        for (const choice of choicesFor(step, hosts, this.#placer)) {
          state.chosen[index] = choice;
          assume(choice, step, tentative);
          yield;
          tentative.undo();
          this.#spent += choice.victims.length > 0 ? EVICTION_WEIGHT : 1;
          if (this.#spent < state.deadline) continue;
          this.hitLimit = true;
          break;
        }
        if (!opensGroup || ++this.#spent < MAX_CHOICES) continue;
        this.hitLimit = true;
        return;
      }
    } finally {
      this.#path.pop();
      tentative.undo();
    }
  }

  /** A host that failed for an instance fails for an identical one after it too, as the two could swap places. */
  #ruledOut(task: Task): string[] {
    const last = this.#path.at(-1);
    if (!last || last.tried.length === 0 || moverOf(last.task)?.host !== moverOf(task)?.host) return [];
    return equivalenceKeyOf(last.task.needs, 1) === equivalenceKeyOf(task.needs, 1) ? [...last.tried] : [];
  }
}

/**
 * Largest first, but a task with a given destination before all others. To evict, the highest priority goes first,
 * because its victims may leave room for the rest.
 */
function stepsOf({ tasks, mayEvict }: Unit): UnitState['steps'] {
  const isByInstance = tasks.length > 1 && sumOf(tasks, ({ instances }) => instances.length) <= LIMITS.count;
  const sizeOf = sizeAmong(tasks);
  const isFree = ({ needs }: Task): number => Number(!needs.targetHosts);
  const urgencyOf = ({ needs }: Task): number => (mayEvict ? needs.rank.priority : 0);
  return tasks
    .toSorted(
      (a, b) => isFree(a) - isFree(b) || urgencyOf(b) - urgencyOf(a) || sizeOf(b.needs.totals) - sizeOf(a.needs.totals),
    )
    .flatMap((task) =>
      isByInstance ? task.instances.map(() => ({ task, count: 1 })) : { task, count: task.instances.length },
    );
}

function assume(
  { placements, victims }: PlacementsAndVictims,
  { task, departures }: Step,
  tentative: TentativeChanges,
): void {
  assumeEvictions(victims, () => departures.allFit(task, placements), tentative);
  for (const proposal of placements) Departures.arrive(task, proposal, tentative);
}

function arrangementIn({ unit, steps, chosen }: UnitState): Arrangement {
  const proposals = new Map(unit.tasks.map((task) => [task, [] as Proposal[]]));
  for (const [index, { task }] of steps.entries()) proposals.get(task)?.push(...(chosen[index]?.placements ?? []));
  return {
    tasks: [...proposals].map(([task, placements]) => withPlacements(task, placements)),
    victims: chosen.flatMap(({ victims }) => victims),
  };
}
