// Rebalancing with the goal `pack`: empty as many hosts as possible within a limit on the number of moves.
import { getOrInsert, type Steps } from '@berth/base';
import { type HostLoad, utilizationOf } from './fleet-load.ts';
import type { MovableInstance, MovePlan, PlannedMove } from './move-plan.ts';

const MAX_SOURCES = 2000;

interface Pass {
  /** How many destinations are tried for each instance. */
  readonly width: number;
  /** Whether an empty host may be used, to take the instances of several others. */
  readonly mayUseEmptyHosts: boolean;
}

/** The last pass is exhaustive. On a large fleet it runs out of budget, and the earlier passes supply the plan. */
const PASSES: readonly Pass[] = [
  { width: 1, mayUseEmptyHosts: false },
  { width: 1, mayUseEmptyHosts: true },
  { width: Number.POSITIVE_INFINITY, mayUseEmptyHosts: true },
];

/** Fills the plan to leave the fewest hosts in use, with the fewest moves. Returns whether it is proven optimal. */
export function* consolidate(plan: MovePlan, maxMoves: number): Steps<boolean> {
  const search = new ConsolidationSearch(plan, maxMoves);
  const hasAllSources = yield* search.findSources();
  let isFinished = false;
  for (const [index, pass] of PASSES.entries()) isFinished = yield* search.run(pass, (index + 1) / PASSES.length);
  for (const move of search.best) plan.add(move);
  dropUselessMoves(plan);
  return isFinished && hasAllSources;
}

/** Branch and bound over which hosts to empty and where each of their instances goes. */
class ConsolidationSearch {
  best: readonly PlannedMove[] = [];
  readonly #plan: MovePlan;
  readonly #maxMoves: number;
  /** The instances of each host that could be emptied: hosts with the fewest first, and largest instance first. */
  readonly #sources: MovableInstance[][] = [];
  readonly #emptiable: readonly HostLoad[];
  readonly #fullestFirst: readonly HostLoad[];
  readonly #destinations = new Map<string, HostLoad[]>();
  readonly #leaving = new Set<HostLoad>();
  #fewestInUse: number;
  #pass = PASSES[0] as Pass;
  #budgetShare = 0;

  constructor(plan: MovePlan, maxMoves: number) {
    const { loads } = plan;
    this.#plan = plan;
    this.#maxMoves = maxMoves;
    this.#fewestInUse = loads.hostsInUse;
    const measured = loads.all.map((load) => ({ load, utilization: utilizationOf(load) }));
    this.#fullestFirst = measured.toSorted((a, b) => b.utilization - a.utilization).map(({ load }) => load);
    this.#emptiable = measured
      .filter(({ load }) => load.instances > 0 && load.instances <= maxMoves)
      .sort((a, b) => a.load.instances - b.load.instances || a.utilization - b.utilization)
      .map(({ load }) => load);
  }

  /** Returns false if there are more than it takes. */
  *findSources(): Steps<boolean> {
    const { loads } = this.#plan;
    for (const load of this.#emptiable) {
      const movables = this.#plan
        .movablesOn(load)
        .sort((a, b) => loads.normalizedSizeOf(b.size) - loads.normalizedSizeOf(a.size));
      if (movables.length >= load.instances && this.#sources.push(movables) >= MAX_SOURCES) return false;
      yield;
    }
    return true;
  }

  /** Returns false if the pass used up its share of the budget. */
  *run(pass: Pass, budgetShare: number): Steps<boolean> {
    [this.#pass, this.#budgetShare] = [pass, budgetShare];
    yield* this.#chooseFrom(0);
    return !this.#isOutOfBudget;
  }

  get #isOutOfBudget(): boolean {
    return this.#plan.budgetUsed > this.#budgetShare;
  }

  *#chooseFrom(first: number): Steps {
    const { loads, length } = this.#plan;
    if (this.#beatsBest(loads.hostsInUse, length))
      [this.best, this.#fewestInUse] = [this.#plan.moves, loads.hostsInUse];
    for (let next = first; !this.#isOutOfBudget && this.#isPromising(next); next++) {
      const movables = this.#sources[next] as MovableInstance[];
      const { from } = movables[0] as MovableInstance;
      // Skip a host that has meanwhile become the destination of a move.
      if (from.instances > movables.length) continue;
      this.#leaving.add(from);
      yield* this.#placeFrom(movables, 0, next + 1);
      this.#leaving.delete(from);
    }
  }

  /** The bound: whether emptying the next few sources could beat the best plan. */
  #isPromising(first: number): boolean {
    let [inUse, moves] = [this.#plan.loads.hostsInUse, this.#plan.length];
    for (let next = first; next < this.#sources.length; next++) {
      this.#plan.spend(1);
      moves += this.#sources[next]?.length ?? 0;
      if (moves > this.#maxMoves) return false;
      if (this.#beatsBest(--inUse, moves)) return true;
    }
    return false;
  }

  #beatsBest(inUse: number, moves: number): boolean {
    return (inUse - this.#fewestInUse || moves - this.best.length) < 0;
  }

  /** For each way to place the instances from `index` on, goes on with the sources from `nextSource` on. */
  *#placeFrom(movables: readonly MovableInstance[], index: number, nextSource: number): Steps {
    const movable = movables[index] as MovableInstance;
    let tried = 0;
    for (const to of this.#destinationsOf(movable)) {
      if (tried >= this.#pass.width || this.#isOutOfBudget) return;
      this.#plan.spend(1);
      if (this.#plan.isDueForPause()) yield;
      if (this.#leaving.has(to) || (to.instances === 0 && !this.#pass.mayUseEmptyHosts)) continue;
      const move = this.#plan.planMove(movable, to);
      if (!move) continue;
      tried += 1;
      this.#plan.add(move);
      yield* index + 1 < movables.length
        ? this.#placeFrom(movables, index + 1, nextSource)
        : this.#chooseFrom(nextSource);
      this.#plan.remove(move);
    }
  }

  /** The hosts that fit the size before any move. Planned destinations are included, as the plan may be undone. */
  #destinationsOf({ sizeKey, size }: MovableInstance): readonly HostLoad[] {
    return getOrInsert(this.#destinations, sizeKey, () => {
      const planned = new Set(this.#plan.moves.map(({ to }) => to));
      return this.#fullestFirst.filter((load) => planned.has(load) || this.#plan.mightFit(load, size));
    });
  }
}

/** A search that hit its limit may have emptied one host only by filling an empty one. This removes such moves. */
function dropUselessMoves(plan: MovePlan): void {
  const { loads, moves } = plan;
  for (const from of new Set(moves.map(({ movable }) => movable.from))) {
    const own = moves.filter(({ movable }) => movable.from === from);
    const inUse = loads.hostsInUse;
    for (const move of own) plan.remove(move);
    if (loads.hostsInUse > inUse) for (const move of own) plan.add(move);
  }
}
