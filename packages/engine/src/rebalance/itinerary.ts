import type { InstanceEntity, Proposal } from '@berth/contracts';
import {
  byNewest,
  definitionBehind,
  type Fleet,
  type Host,
  inboundOf,
  isAtLiberty,
  type Needs,
  needsToLeave,
  residentsOf,
  Trial,
} from '@berth/fleet';
import { type Load, Loads, type Size } from './loads.ts';

/** In glances at a host's numbers, which take some 30 ns each. */
const MOST_EFFORT = 30_000_000;
const EFFORT_OF_A_SEARCH = 1500;

/** An instance that the rebalance may move. */
export interface Mover {
  readonly instance: InstanceEntity;
  readonly from: Load;
  readonly size: Size;
  /** Equal for equal sizes. */
  readonly shape: string;
}

export interface Leg {
  readonly mover: Mover;
  readonly to: Load;
  readonly proposal: Proposal;
  readonly needs: Needs;
  readonly size: Size;
}

/** Where the instance would go on that host, if the rules allow it. */
export type Router = (instance: InstanceEntity, needs: Needs, to: Host) => Proposal | undefined;

/**
 * A plan in the making. The fleet holds both ends of each of its moves, as it will when they all start at once, so
 * no move counts on room that another has yet to leave.
 */
export class Itinerary {
  readonly loads: Loads;
  readonly #fleet: Fleet;
  readonly #router: Router;
  readonly #tenant: string | undefined;
  readonly #legs = new Map<Leg, Trial>();
  #effort = 0;

  constructor(fleet: Fleet, router: Router, tenant: string | undefined) {
    this.loads = new Loads(fleet);
    this.#fleet = fleet;
    this.#router = router;
    this.#tenant = tenant;
  }

  get legs(): Leg[] {
    return [...this.#legs.keys()];
  }

  get length(): number {
    return this.#legs.size;
  }

  /** The share of all the effort allowed that has been spent. */
  get spent(): number {
    return this.#effort / MOST_EFFORT;
  }

  spend(glances: number): void {
    this.#effort += glances;
  }

  /** The newest first: they have the least to lose by a move. */
  moversOn(from: Load): Mover[] {
    return residentsOf(from.host.root)
      .filter((instance) => isAtLiberty(instance, this.#tenant, this.#fleet))
      .sort(byNewest)
      .map((instance) => {
        const size = this.loads.sizeOf(instance);
        return { instance, from, size, shape: size.join() };
      });
  }

  /** A quick look at the totals. False is certain; true is not. */
  mightTake({ host, stocks }: Load, size: Size): boolean {
    this.#effort += 1;
    for (const [resourceClass, amount] of size) {
      const stock = stocks.get(resourceClass);
      const hasRoom = stock && (stock.used + amount <= stock.capacity || !this.#fleet.policy.limitCapacity);
      if (!hasRoom && !host.pools.some(({ supplies }) => supplies.has(resourceClass))) return false;
    }
    return true;
  }

  route(mover: Mover, to: Load): Leg | undefined {
    if (to === mover.from || !this.mightTake(to, mover.size) || to.host.root.closure) return undefined;
    this.#effort += EFFORT_OF_A_SEARCH;
    const { instance } = mover;
    const needs = needsToLeave(instance, definitionBehind(instance, this.#fleet));
    const proposal = this.#router(instance, needs, to.host);
    return proposal && { mover, to, proposal, needs, size: this.loads.sizeOf(proposal) };
  }

  add(leg: Leg): void {
    const trial = new Trial(this.#fleet);
    trial.hold(inboundOf(leg.mover.instance, leg.proposal), leg.needs.memberships);
    this.#legs.set(leg, trial);
    this.loads.shift(leg.mover.from, leg.mover.size, -1);
    this.loads.shift(leg.to, leg.size, 1);
  }

  remove(leg: Leg): void {
    this.#legs.get(leg)?.undo();
    this.#legs.delete(leg);
    this.loads.shift(leg.to, leg.size, -1);
    this.loads.shift(leg.mover.from, leg.mover.size, 1);
  }

  clear(): void {
    for (const leg of this.legs) this.remove(leg);
  }
}
