import {
  byNewest,
  definitionOfInstance,
  type Fleet,
  type Host,
  type InstanceEntity,
  inboundOccupant,
  instancesOn,
  mayRebalance,
  type Needs,
  needsOfRelocation,
  type Proposal,
  TentativeChanges,
} from '@berth/state';
import { filterAndScore, type SchedulingProfile } from '../scoring/profile.ts';
import { FleetLoad, type HostLoad, type InstanceSize } from './fleet-load.ts';

/** The search budget. One step is one read of a host's totals, which takes about 30 ns. */
const MAX_STEPS = 30_000_000;
const STEPS_PER_PLACEMENT = 1500;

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
}

/** Returns the instance's best placement on another host, if the rules allow one. */
export type DestinationFinder = (instance: InstanceEntity, needs: Needs) => Proposal | undefined;

/**
 * The moves planned so far. The fleet counts each move on both hosts, as it will when all moves start at once, so no
 * move relies on capacity that another has yet to free.
 */
export class MovePlan {
  readonly loads: FleetLoad;
  readonly #fleet: Fleet;
  readonly #profile: SchedulingProfile;
  readonly #findDestination: DestinationFinder;
  readonly #tenant: string | undefined;
  readonly #moves = new Map<PlannedMove, TentativeChanges>();
  #steps = 0;

  constructor(
    fleet: Fleet,
    profile: SchedulingProfile,
    findDestination: DestinationFinder,
    tenant: string | undefined,
  ) {
    this.loads = new FleetLoad(fleet);
    this.#fleet = fleet;
    this.#profile = profile;
    this.#findDestination = findDestination;
    this.#tenant = tenant;
  }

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

  spend(steps: number): void {
    this.#steps += steps;
  }

  /** Newest first, because the newest instances lose the least by moving. */
  movablesOn(from: HostLoad): MovableInstance[] {
    return instancesOn(from.host.root)
      .filter((instance) => mayRebalance(instance, this.#tenant, this.#fleet))
      .sort(byNewest)
      .map((instance) => {
        const size = this.loads.sizeOf(instance);
        return { instance, from, size, sizeKey: size.join() };
      });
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

  planMove(movable: MovableInstance, to: HostLoad): PlannedMove | undefined {
    if (to === movable.from || !this.mightFit(to, movable.size) || to.host.root.unavailableReason) return undefined;
    this.#steps += STEPS_PER_PLACEMENT;
    const { instance } = movable;
    const needs = needsOfRelocation(instance, definitionOfInstance(instance, this.#fleet));
    if (this.#isWorseOff(movable, needs, to.host)) return undefined;
    const proposal = this.#findDestination(instance, { ...needs, targetHosts: [to.host.name] });
    return proposal && { movable, to, proposal, needs, size: this.loads.sizeOf(proposal) };
  }

  add(move: PlannedMove): void {
    const tentative = new TentativeChanges(this.#fleet);
    tentative.add(inboundOccupant(move.movable.instance, move.proposal), move.needs.memberships);
    this.#moves.set(move, tentative);
    this.loads.adjust(move.movable.from, move.movable.size, -1);
    this.loads.adjust(move.to, move.size, 1);
  }

  remove(move: PlannedMove): void {
    this.#moves.get(move)?.undo();
    this.#moves.delete(move);
    this.loads.adjust(move.to, move.size, -1);
    this.loads.adjust(move.movable.from, move.movable.size, 1);
  }

  clear(): void {
    for (const move of this.moves) this.remove(move);
  }

  /** Whether the move would raise the other costs, such as distance, by at least what the strategy could ever gain. */
  #isWorseOff({ instance, from }: MovableInstance, needs: Needs, to: Host): boolean {
    return TentativeChanges.whatIf(this.#fleet, (tentative) => {
      tentative.removeForMove(instance);
      const rules = { constraints: [], costs: this.#profile.nonStrategyCosts };
      const costOn = (host: Host): number => filterAndScore(rules, host, needs, this.#fleet);
      const rise = costOn(to) - costOn(from.host);
      return rise > 0 && rise >= this.#fleet.policy.costs.strategy;
    });
  }
}
