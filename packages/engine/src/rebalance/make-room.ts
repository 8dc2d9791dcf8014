// The last part of the goal `pack`: empty hosts whose instances fit elsewhere only once others have made room.
import type { Steps } from '@berth/base';
import { type HostLoad, type InstanceSize, utilizationOf } from './fleet-load.ts';
import { STEPS_PER_ITEM } from './mending-search.ts';
import type { MovableInstance, MovePlan } from './move-plan.ts';

const STEPS_PER_INSTANCE = 300;

/** Adds final moves to a plan whose earlier moves count as finished. It is greedy, and proves nothing. */
export function* emptyByMakingRoom(plan: MovePlan, maxMoves: number): Steps {
  const { loads } = plan;
  const inUse = loads.all
    .filter(({ instances }) => instances > 0)
    .map((load) => ({ load, utilization: utilizationOf(load) }))
    .sort((a, b) => b.utilization - a.utilization)
    .map(({ load }) => load);
  const search = new RoomSearch(plan, inUse);
  let movesLeft = maxMoves - plan.kept.length;
  for (const source of inUse.toReversed().sort((a, b) => a.instances - b.instances)) {
    if (plan.budgetUsed >= 1) return;
    if (source.instances >= movesLeft) continue;
    yield;
    if (!(yield* search.empty(source, movesLeft))) plan.removeFrom(0);
    movesLeft -= plan.length;
    plan.keep();
  }
}

class RoomSearch {
  readonly #plan: MovePlan;
  readonly #fullestFirst: readonly HostLoad[];

  constructor(plan: MovePlan, fullestFirst: readonly HostLoad[]) {
    this.#plan = plan;
    this.#fullestFirst = fullestFirst;
  }

  *empty(source: HostLoad, maxMoves: number): Steps<boolean> {
    const movables = this.#largestFirstOn(source);
    if (movables.length < source.instances) return false;
    for (const [index, movable] of movables.entries()) {
      const spareMoves = maxMoves - this.#plan.length - (movables.length - index);
      if (!(yield* this.#moveDirectly(movable, source)) && !(yield* this.#moveIntoRoomMade(movable, spareMoves)))
        return false;
    }
    return true;
  }

  *#moveDirectly(movable: MovableInstance, source: HostLoad): Steps<boolean> {
    for (const to of this.#fullestFirst) {
      if (this.#plan.budgetUsed >= 1) break;
      if (this.#plan.isDueForPause()) yield;
      if (to !== source && to.instances > 0 && this.#tryMove(movable, to)) return true;
    }
    return false;
  }

  *#moveIntoRoomMade(movable: MovableInstance, spareMoves: number): Steps<boolean> {
    const plan = this.#plan;
    const { length } = plan;
    for (const to of this.#fullestFirst.toReversed()) {
      if (plan.budgetUsed >= 1 || spareMoves === 0) break;
      plan.spend(STEPS_PER_ITEM);
      if (to === movable.from || to.instances === 0 || !isLargeEnough(to, movable.size)) continue;
      for (const other of this.#largestFirstOn(to)) {
        if (plan.length - length === spareMoves) break;
        if ((yield* this.#moveDirectly(other, movable.from)) && this.#tryMove(movable, to)) return true;
      }
      plan.removeFrom(length);
    }
    return false;
  }

  #tryMove(movable: MovableInstance, to: HostLoad): boolean {
    const move = this.#plan.planMove(movable, to);
    if (move) this.#plan.add(move, { isFinished: true });
    return move !== undefined;
  }

  #largestFirstOn(load: HostLoad): MovableInstance[] {
    const { loads } = this.#plan;
    this.#plan.spend(load.instances * STEPS_PER_INSTANCE);
    return this.#plan.movablesOn(load).sort((a, b) => loads.normalizedSizeOf(b.size) - loads.normalizedSizeOf(a.size));
  }
}

function isLargeEnough({ usage }: HostLoad, size: InstanceSize): boolean {
  return size.every(([resourceClass, amount]) => amount <= (usage.get(resourceClass)?.capacity ?? 0));
}
