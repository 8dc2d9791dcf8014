// Rebalancing with the goal `spread`: make the hosts' utilization as even as possible within a limit on moves.
import { Heap, type HeapItem, type Steps } from '@berth/base';
import { type FleetLoad, type HostLoad, type InstanceSize, utilizationOf } from './fleet-load.ts';
import type { MovableInstance, MovePlan, PlannedMove } from './move-plan.ts';

/** A move must leave its source at least this much fuller than its destination was, or it isn't worthwhile. */
const MIN_UTILIZATION_GAP = 0.001;
const MAX_MOVABLES = 10_000;
/** Limits on the destinations kept in the queues: the total for all sizes, and the minimum for each size. */
const MAX_DESTINATIONS = 250_000;
const MIN_DESTINATIONS_PER_SIZE = 25;

/** A host, and how much an instance of the queue's size would add to the variance there. */
interface Destination extends HeapItem {
  readonly load: HostLoad;
  readonly order: number;
  addedVariance: number;
}

interface DestinationQueue {
  readonly size: InstanceSize;
  readonly destinations: Heap<Destination>;
  readonly byLoad: Map<HostLoad, Destination>;
}

/** Repeatedly adds the move that most reduces the variance of utilization. Returns false if it may have missed one. */
export function* spread(plan: MovePlan, maxMoves: number): Steps<boolean> {
  const descent = new SteepestDescent(plan);
  yield* descent.prepare();
  while (plan.length < maxMoves && plan.budgetUsed < 1 && (yield* descent.step())) yield;
  // A later move can cancel the gain of an earlier one, so check each again.
  for (const move of plan.moves) {
    plan.remove(move);
    if (gainOf(move, plan.loads) > 0) plan.add(move);
  }
  return plan.length === maxMoves || (descent.isExhaustive && plan.budgetUsed < 1);
}

/** Positive for a worthwhile move. */
function gainOf({ movable, to, size }: PlannedMove, loads: FleetLoad): number {
  return removedVarianceOf(movable, loads) - loads.varianceChange(to, size, 1);
}

function removedVarianceOf({ from, size }: MovableInstance, loads: FleetLoad): number {
  return -loads.varianceChange(from, size, -1) - 2 * MIN_UTILIZATION_GAP * loads.normalizedSizeOf(size);
}

/** Steepest descent on the variance, moving instances from the fullest hosts to the emptiest. */
class SteepestDescent {
  isExhaustive = true;
  readonly #plan: MovePlan;
  /** Maps each instance to the hosts that it failed to fit. Free capacity only shrinks, so none is tried twice. */
  readonly #movables = new Map<MovableInstance, Set<HostLoad>>();
  readonly #queues = new Map<string, DestinationQueue>();

  constructor(plan: MovePlan) {
    this.#plan = plan;
  }

  *prepare(): Steps {
    const plan = this.#plan;
    const measured = plan.loads.all.map((load) => ({ load, utilization: utilizationOf(load) }));
    for (const { load } of measured.toSorted((a, b) => b.utilization - a.utilization)) {
      this.isExhaustive = this.#movables.size < MAX_MOVABLES;
      if (!this.isExhaustive) break;
      for (const movable of plan.movablesOn(load)) this.#movables.set(movable, new Set());
      yield;
    }
    const emptiestFirst = measured.sort((a, b) => a.utilization - b.utilization).map(({ load }) => load);
    const sizes = new Map([...this.#movables.keys()].map(({ sizeKey, size }) => [sizeKey, size]));
    const max = Math.max(MIN_DESTINATIONS_PER_SIZE, MAX_DESTINATIONS / sizes.size);
    for (const [sizeKey, size] of sizes) {
      this.#queues.set(sizeKey, this.#createQueue(size, emptiestFirst, max));
      yield;
    }
  }

  /** Adds the best move. Returns false if no move is worthwhile. */
  *step(): Steps<boolean> {
    const move = yield* this.#bestMove();
    if (!move) return false;
    this.#plan.add(move);
    this.#movables.delete(move.movable);
    for (const queue of this.#queues.values()) {
      for (const load of [move.movable.from, move.to]) this.#update(queue, queue.byLoad.get(load));
    }
    return true;
  }

  #createQueue(size: InstanceSize, loads: readonly HostLoad[], max: number): DestinationQueue {
    const destinations = new Heap<Destination>((a, b) => (a.addedVariance - b.addedVariance || a.order - b.order) < 0);
    const queue = { size, destinations, byLoad: new Map<HostLoad, Destination>() };
    for (const [order, load] of loads.entries()) {
      if (queue.byLoad.size >= max || this.#plan.budgetUsed > 1 / 2) {
        this.isExhaustive = false;
        break;
      }
      if (!this.#plan.mightFit(load, size) || load.host.root.unavailableReason) continue;
      const destination = { load, order, addedVariance: 0, heapIndex: -1 };
      queue.byLoad.set(load, destination);
      this.#update(queue, destination);
    }
    return queue;
  }

  #update({ size, destinations }: DestinationQueue, destination: Destination | undefined): void {
    if (!destination) return;
    destination.addedVariance = this.#plan.loads.varianceChange(destination.load, size, 1);
    destinations.put(destination);
  }

  *#bestMove(): Steps<PlannedMove | undefined> {
    const plan = this.#plan;
    const { loads } = plan;
    plan.spend(this.#movables.size + this.#queues.size);
    const promising = [...this.#movables].flatMap(([movable, infeasible]) => {
      const { destinations } = this.#queues.get(movable.sizeKey) as DestinationQueue;
      const removedVariance = removedVarianceOf(movable, loads);
      const maxGain = removedVariance - (destinations.first?.addedVariance ?? removedVariance);
      return maxGain > 0 ? { movable, infeasible, destinations, removedVariance, maxGain } : [];
    });
    let best: { move?: PlannedMove; gain: number } = { gain: 0 };
    promising.sort((a, b) => b.maxGain - a.maxGain);
    for (const { movable, infeasible, destinations, removedVariance, maxGain } of promising) {
      if (maxGain <= best.gain) break;
      for (const { load, addedVariance } of destinations.inOrder()) {
        if (removedVariance - addedVariance <= best.gain || plan.budgetUsed >= 1) break;
        plan.spend(1);
        if (plan.isDueForPause()) yield;
        const move = infeasible.has(load) ? undefined : plan.planMove(movable, load);
        if (!move) infeasible.add(load);
        else if (gainOf(move, loads) > best.gain) best = { move, gain: gainOf(move, loads) };
      }
    }
    return best.move;
  }
}
