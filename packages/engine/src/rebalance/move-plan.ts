import type { Load } from '@berth/api';
import { getOrInsert } from '@berth/base';
import {
  assumeFinished,
  byNewest,
  checkSpareRoom,
  type Fleet,
  type InstanceEntity,
  inboundOccupant,
  instancesOn,
  MoveBudgets,
  type MoveTask,
  mayRebalance,
  mustKeepSpareRoom,
  type Needs,
  type Place,
  type Proposal,
  placeOf,
  type RebalanceTerms,
  rebalanceTaskOf,
  stayChangesOf,
  type Task,
  TentativeChanges,
} from '@berth/state';
import { furtherNodesIn } from '../costs/numa-nodes.ts';
import { filterAndScore, type RuleSet, type SchedulingProfile } from '../scoring/profile.ts';
import type { FleetLoad, HostLoad, InstanceSize } from './fleet-load.ts';
import { GroupLoad } from './group-load.ts';
import type { MeasuredLoad } from './measured-load.ts';

/** The search budget. One step is one read of a host's totals, which takes about 30 ns. */
const MAX_STEPS = 30_000_000;
const STEPS_PER_PLACEMENT = 1500;
const STEPS_PER_SPARE_ROOM_CHECK = 10_000;
const STEPS_PER_FILTER = 50;
const STEPS_PER_COMPARISON = 250;
const STEPS_BETWEEN_PAUSES = 50_000;

/** An instance that the rebalance may move. */
export interface MovableInstance {
  readonly instance: InstanceEntity;
  readonly from: HostLoad;
  readonly size: InstanceSize;
  readonly sizeKey: string;
}

export interface PlannedMove {
  readonly movable: MovableInstance;
  readonly to: HostLoad;
  readonly proposal: Proposal;
  readonly needs: Needs;
  readonly size: InstanceSize;
  /** For a move that relieves its host: what it is expected to add to its destination. */
  readonly load?: Load;
}

/** Returns the instance's best placement on another host, if the rules allow one. */
export type DestinationFinder = (move: Task) => Proposal | undefined;

/**
 * The moves planned so far, in order. The fleet counts a move on both hosts, so that others can run beside it, until it
 * counts as finished. Only the moves that are planned after that can use the room that it leaves.
 */
export class MovePlan {
  readonly loads: FleetLoad;
  /** Only for the goal `load`. */
  readonly measured: MeasuredLoad | undefined;
  readonly isAutomatic: boolean;
  readonly groups: GroupLoad;
  readonly #budgets: MoveBudgets;
  readonly #fleet: Fleet;
  /** Without the costs of soft groups and of spare room, whose rules are checked instead. */
  readonly #otherCosts: RuleSet;
  readonly #findDestination: DestinationFinder;
  readonly #tenant: string | undefined;
  readonly #moves = new Map<PlannedMove, TentativeChanges>();
  readonly #kept = new Map<InstanceEntity, { move: PlannedMove; tentative: TentativeChanges }>();
  readonly #finished = new Set<PlannedMove>();
  readonly #needs = new Map<InstanceEntity, Needs>();
  #steps = 0;
  #pausedAt = 0;

  constructor(
    fleet: Fleet,
    loads: FleetLoad,
    measured: MeasuredLoad | undefined,
    profile: SchedulingProfile,
    findDestination: DestinationFinder,
    { tenant, automatic }: RebalanceTerms,
  ) {
    this.measured = measured;
    this.isAutomatic = automatic === true;
    this.#budgets = new MoveBudgets(fleet);
    this.loads = loads;
    this.#fleet = fleet;
    this.groups = new GroupLoad(fleet);
    this.#otherCosts = {
      constraints: [],
      costs: profile.nonStrategyCosts.filter(({ cost }) => cost.name !== 'group' && cost.name !== 'spare'),
    };
    this.#findDestination = findDestination;
    this.#tenant = tenant;
  }

  /** The moves that are final. */
  get kept(): PlannedMove[] {
    return Array.from(this.#kept.values(), ({ move }) => move);
  }

  /** The moves of the current search, which it may still remove. */
  get moves(): PlannedMove[] {
    return [...this.#moves.keys()];
  }

  get length(): number {
    return this.#moves.size;
  }

  /** The fraction of the search budget that has been used. */
  get budgetUsed(): number {
    return this.#steps / MAX_STEPS;
  }

  renewBudget(): void {
    this.#steps = 0;
  }

  /** For a search whose steps are too small to pause after each. It is true once in a few milliseconds. */
  isDueForPause(): boolean {
    if (Math.abs(this.#steps - this.#pausedAt) < STEPS_BETWEEN_PAUSES) return false;
    this.#pausedAt = this.#steps;
    return true;
  }

  spend(steps: number): void {
    this.#steps += steps;
  }

  /** Newest first, because the newest instances lose the least by moving. */
  movablesOn({ host }: HostLoad): MovableInstance[] {
    return this.movablesAmong(instancesOn(host.root));
  }

  /** The cell plans no move by itself that might never get its turn, as that would hold up its next plan. */
  movablesAmong(instances: Iterable<InstanceEntity>): MovableInstance[] {
    return [...instances]
      .filter((instance) => !this.#kept.has(instance) && mayRebalance(instance, this.#tenant, this.#fleet))
      .filter((instance) => !(this.isAutomatic && this.#budgets.holdOn([instance])?.isStalled))
      .sort(byNewest)
      .flatMap((instance) => {
        const [from, size] = [this.loads.of(instance.host), this.loads.sizeOf(instance)];
        return from ? { instance, from, size, sizeKey: size.join() } : [];
      });
  }

  needsOf({ instance }: MovableInstance): Needs {
    return getOrInsert(this.#needs, instance, () => rebalanceTaskOf(instance, this.#fleet).needs);
  }

  /** A quick check of the host's totals. False is definite; true still needs a placement search. */
  mightFit({ host, usage }: HostLoad, size: InstanceSize): boolean {
    this.#steps += 1;
    for (const [resourceClass, amount] of size) {
      const entry = usage.get(resourceClass);
      const fits = entry && (entry.used + amount <= entry.capacity || !this.#fleet.policy.limitCapacity);
      if (!fits && !host.pools.some(({ supplies }) => supplies.has(resourceClass))) return false;
    }
    return true;
  }

  /** A move for the goal, which may give up no group rule and no other preference. */
  planMove(movable: MovableInstance, to: HostLoad): PlannedMove | undefined {
    if (!this.mightTake(movable, to)) return undefined;
    const isWorseOff =
      this.costRise(movable, to) > 0 || this.groups.isWorsenedBy(this.needsOf(movable), movable.from.host, to.host);
    const move = isWorseOff ? undefined : this.place(movable, to);
    const nodeCostOf = (place: Place): number =>
      this.#fleet.policy.costs.numaNodes * furtherNodesIn([place], this.#fleet);
    return move && nodeCostOf(move.proposal) <= nodeCostOf(movable.instance) ? move : undefined;
  }

  /** Like `mightFit`, but it also checks the constraints that don't depend on usage. */
  mightTake(movable: MovableInstance, to: HostLoad): boolean {
    if (to === movable.from || !this.mightFit(to, movable.size) || to.host.root.unavailableReason) return false;
    this.#steps += STEPS_PER_FILTER;
    const needs = this.needsOf(movable);
    return this.#fleet.constraints.every(({ kind, admits }) => kind === 'room' || admits(to.host, needs, this.#fleet));
  }

  /** How much the move raises the other costs, such as distance, or 0 if the strategy could gain more than that. */
  costRise(movable: MovableInstance, to: HostLoad): number {
    this.#steps += STEPS_PER_COMPARISON;
    const costOn = ({ host }: HostLoad): number =>
      filterAndScore(this.#otherCosts, host, this.needsOf(movable), this.#fleet);
    const rise = costOn(to) - costOn(movable.from);
    return rise >= this.#fleet.policy.costs.strategy ? rise : 0;
  }

  /** The move, if the constraints and the spare room allow it and the destination has the capacity. */
  place(movable: MovableInstance, to: HostLoad): PlannedMove | undefined {
    this.#steps += STEPS_PER_PLACEMENT;
    const { instance } = movable;
    // It may have left since an earlier slice.
    if (!this.#fleet.isCounted(instance)) return undefined;
    const needs = this.needsOf(movable);
    const proposal = this.#findDestination({
      needs: { ...needs, targetHosts: [to.host.name] },
      instances: [instance.instance],
      consumer: instance,
    });
    const move = proposal && { movable, to, proposal, needs, size: this.loads.sizeOf(proposal) };
    if (!move || !mustKeepSpareRoom([taskOfMove(move)], this.#fleet)) return move;
    this.#steps += STEPS_PER_SPARE_ROOM_CHECK;
    return checkSpareRoom([taskOfMove(move)], this.#fleet) ? undefined : move;
  }

  add(move: PlannedMove, { isFinished = false } = {}): void {
    if (isFinished) this.#finished.add(move);
    this.groups.count(move.needs, move.movable.from.host, -1);
    const tentative = new TentativeChanges(this.#fleet);
    this.#count(move, tentative);
    this.#moves.set(move, tentative);
    this.loads.adjust(move.movable.from, move.movable.size, -1);
    this.loads.adjust(move.to, move.size, 1);
    this.measured?.count(move.movable, move.to, 1);
  }

  remove(move: PlannedMove): void {
    this.#moves.get(move)?.undo();
    this.#moves.delete(move);
    this.#finished.delete(move);
    this.measured?.count(move.movable, move.to, -1);
    this.loads.adjust(move.to, move.size, -1);
    this.loads.adjust(move.movable.from, move.movable.size, 1);
    this.groups.count(move.needs, move.movable.from.host, 1);
  }

  /** Takes back the current search's moves from this one on. */
  removeFrom(index: number): void {
    for (const move of this.moves.slice(index).reverse()) this.remove(move);
  }

  /** Counts the final moves as finished. */
  finishKept(): void {
    for (const { move, tentative } of this.#kept.values()) {
      if (this.#finished.has(move)) continue;
      tentative.undo();
      this.#finished.add(move);
      this.#count(move, tentative);
    }
  }

  /** Makes the moves so far final. Their instances don't move again, and `moves` starts empty for the next search. */
  keep(): void {
    for (const [move, tentative] of this.#moves) {
      this.#kept.set(move.movable.instance, { move, tentative });
      this.groups.count(move.needs, move.to.host, 1);
    }
    this.#moves.clear();
  }

  /** The fleet counts the moves only while `work` runs. */
  whileCounted<Result>(work: () => Result): Result {
    const all = (): Array<readonly [PlannedMove, TentativeChanges]> => [
      ...Array.from(this.#kept.values(), ({ move, tentative }) => [move, tentative] as const),
      ...this.#moves,
    ];
    for (const [move, tentative] of all()) this.#count(move, tentative);
    try {
      return work();
    } finally {
      for (const [, tentative] of all()) tentative.undo();
    }
  }

  #count(move: PlannedMove, tentative: TentativeChanges): void {
    const task = taskOfMove(move);
    if (this.#finished.has(move)) {
      assumeFinished(task, tentative);
      return;
    }
    tentative.add(inboundOccupant(task.consumer, placeOf(move.proposal, move.needs)), move.needs.memberships);
    if (this.#fleet.policy.spare) tentative.changeStays(stayChangesOf([task], this.#fleet));
  }
}

function taskOfMove({ movable: { instance }, proposal, needs }: PlannedMove): MoveTask {
  return { consumer: instance, instances: [instance.instance], needs, placements: [proposal] };
}
