import type { Host } from '@berth/state';
import { strandedWeightOf, strandingCost, unrequestedScarceClasses } from '../costs/scarce.ts';
import { utilizationCost } from '../costs/strategy.ts';
import type { Candidate, PlacementContext } from '../scoring/candidates.ts';
import { filterAndScore, roundingStepOf, roundTo } from '../scoring/profile.ts';
import { CAPACITY, FREE, type HostTable, NODE_ROOM, STRIDE, USED } from './host-table.ts';
import { EXCLUDED, TournamentTree } from './tournament-tree.ts';

/** The bound for a host whose cost can't be computed from the table, as when it may use a pool. */
export const UNKNOWN = Number.NEGATIVE_INFINITY;

interface ClassTerm {
  readonly column: Float64Array;
  readonly amount: number;
  readonly weight: number;
}

/**
 * A lower bound on each host's cost for one request shape, computed from the host table alone. For most hosts the bound
 * is the exact cost, so usually only the first host needs a full evaluation.
 */
export class LowerBounds {
  readonly #table: HostTable;
  readonly #tree: TournamentTree;
  /** The cost from the steady rules; NaN until the host first has the lowest bound. */
  readonly #steadyCosts: Float64Array;
  #position = 0;
  #policy: unknown;
  /** Undefined when no bound can be computed for this shape. */
  #terms: ClassTerm[] | undefined;
  /** The columns of the scarce classes that the shape doesn't request. */
  #scarceColumns: Float64Array[] = [];
  #scarceWeight = 0;
  #numaWeight = 0;
  #weights = 0;
  #strategyWeight = 0;
  #step = 0;
  #spreads = false;

  constructor(table: HostTable) {
    this.#table = table;
    this.#tree = new TournamentTree(table);
    this.#steadyCosts = new Float64Array(table.size);
  }

  /** Recomputes the bounds of the slots that changed since the last call, and returns those slots. */
  catchUp(context: PlacementContext): Int32Array {
    const table = this.#table;
    if (this.#policy !== context.fleet.policy) this.#prepare(context);
    const slots = table.changesSince(this.#position);
    const isBulk = slots.length > table.size / 4;
    for (let index = 0; index < slots.length; index++) {
      const slot = slots[index] as number;
      if ((table.rebuiltAt[slot] as number) > this.#position) this.#steadyCosts[slot] = Number.NaN;
      if (isBulk) this.#tree.setDeferred(slot, this.#boundOf(slot));
      else this.#tree.set(slot, this.#boundOf(slot));
    }
    if (isBulk) this.#tree.rebuild();
    this.#position = table.position;
    return slots;
  }

  /** Removes and returns the next slot that may beat `best`, or -1. It stays out until it changes or is put back. */
  popBetterThan(
    best: Pick<Candidate, 'cost'> & { readonly host?: Host },
    { needs, fleet, profile }: PlacementContext,
  ): number {
    const tree = this.#tree;
    for (;;) {
      const { minKey, minSlot } = tree;
      if (minKey === EXCLUDED || minKey > best.cost) return -1;
      const host = this.#table.hostAt(minSlot) as Host;
      if (minKey === best.cost && best.host && host.name > best.host.name) return -1;
      if (minKey === UNKNOWN || !Number.isNaN(this.#steadyCosts[minSlot])) {
        tree.set(minSlot, EXCLUDED);
        return minSlot;
      }
      this.#steadyCosts[minSlot] = filterAndScore(profile.steady, host, needs, fleet);
      this.putBack(minSlot);
    }
  }

  putBack(slot: number): void {
    this.#tree.set(slot, this.#boundOf(slot));
  }

  /** A policy change rebuilds every host's tree, so `catchUp` then recomputes every slot. */
  #prepare({ needs, fleet }: PlacementContext): void {
    const { policy } = fleet;
    this.#policy = policy;
    this.#spreads = policy.strategy === 'spread';
    this.#strategyWeight = policy.costs.strategy;
    this.#step = roundingStepOf(policy);
    const terms = [...needs.totals].map(([resourceClass, amount]) => ({
      column: this.#table.column(resourceClass),
      amount,
      weight: policy.resourceWeights[resourceClass] ?? 1,
    }));
    this.#weights = terms.reduce((sum, { weight }) => sum + weight, 0);
    this.#scarceWeight = policy.costs.scarce;
    this.#numaWeight = policy.costs.numaNodes;
    this.#scarceColumns = unrequestedScarceClasses(needs, fleet).flatMap((name) => this.#table.column(name) ?? []);
    // A part without amounts can come from any pool, which the table doesn't show.
    const isEstimable = policy.strategy !== 'dense' && needs.demands.every(({ amounts }) => amounts.length > 0);
    this.#terms =
      isEstimable && terms.every((term): term is ClassTerm => term.column !== undefined) ? terms : undefined;
  }

  /** Repeats the arithmetic of `strategyCost` and `hostSideCandidates` operation for operation, so equal hosts tie. */
  #boundOf(slot: number): number {
    const steady = this.#steadyCosts[slot] as number;
    const ofHost = (this.#table.costs[slot] as number) + (Number.isNaN(steady) ? 0 : steady);
    const terms = this.#terms;
    if (ofHost === EXCLUDED) return EXCLUDED;
    if (!terms) return UNKNOWN;
    const at = slot * STRIDE;
    let sum = 0;
    let isPooled = false;
    for (let index = 0; index < terms.length; index++) {
      const { column, amount, weight } = terms[index] as ClassTerm;
      const free = column[at + FREE] as number;
      if (free < amount) return EXCLUDED;
      isPooled ||= Number.isNaN(free);
      const used = amount + (column[at + USED] as number);
      sum += weight * utilizationCost(used, column[at + CAPACITY] as number, this.#spreads);
    }
    if (isPooled) return UNKNOWN;
    const ofStrategy = this.#strategyWeight * (this.#weights === 0 ? 0 : sum / this.#weights);
    const ofPicks = roundTo(this.#step, this.#table.hasNumaNodes ? ofStrategy + this.#numaCostOf(slot) : ofStrategy);
    return (this.#scarceColumns.length === 0 ? ofHost : ofHost + this.#scarceCostOf(slot)) + ofPicks;
  }

  #numaCostOf(slot: number): number {
    let nodes = 1;
    for (const { column, amount } of this.#terms ?? []) {
      const room = column[slot * STRIDE + NODE_ROOM] as number;
      if (room > 0) nodes = Math.max(nodes, Math.ceil(amount / room));
    }
    return this.#numaWeight * (nodes - 1);
  }

  #scarceCostOf(slot: number): number {
    const at = slot * STRIDE;
    let stranded = 0;
    for (let index = 0; index < this.#scarceColumns.length; index++) {
      const column = this.#scarceColumns[index] as Float64Array;
      const capacity = column[at + CAPACITY] as number;
      if (capacity > 0)
        stranded += strandedWeightOf(column[at + USED] as number, capacity, this.#table.hostAt(slot) as Host);
    }
    return stranded === 0 ? 0 : this.#scarceWeight * strandingCost(stranded);
  }
}
