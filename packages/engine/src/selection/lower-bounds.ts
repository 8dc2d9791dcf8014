import type { Host } from '@berth/state';
import { strandedWeightOf, strandingCost, unrequestedScarceClasses } from '../costs/scarce.ts';
import { utilizationCost } from '../costs/strategy.ts';
import type { Candidate, PlacementContext } from '../scoring/candidates.ts';
import { filterAndScore, roundingStepOf, roundTo } from '../scoring/profile.ts';
import type { DomainIndex } from './domain-index.ts';
import { CAPACITY, FREE, type HostTable, NODE_ROOM, STRIDE, USED } from './host-table.ts';
import { EXCLUDED, TournamentTree, TREE_BYTES } from './tournament-tree.ts';

/** The bound for a host whose cost can't be computed from the table, as when it may use a pool. */
export const UNKNOWN = Number.NEGATIVE_INFINITY;

/** What the steady rules say of a host. They run when the host first has the lowest bound. */
const [UNCHECKED, FREE_OF_COST, COSTLY, REJECTED] = [0, 1, 2, 3];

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
  readonly #domains: DomainIndex | undefined;
  /** One for each domain, or one for all slots. */
  readonly #trees: readonly TournamentTree[];
  readonly #steady: Uint8Array;
  /** Most shapes have no `COSTLY` host, and so never need it. */
  #steadyCosts: Float64Array | undefined;
  /** While no steady rule has rejected a host or added to its cost, a bound need not read `#steady`. */
  #hasSteadyEffect = false;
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

  constructor(table: HostTable, domains?: DomainIndex) {
    this.#table = table;
    this.#domains = domains;
    this.#steady = new Uint8Array(table.size);
    this.#trees = Array.from({ length: domains?.count ?? 1 }, (_, domain) => {
      const slots = domains?.slotsIn(domain);
      if (!slots) return new TournamentTree(table.size, table.precedes);
      return new TournamentTree(slots.length, (a, b) => table.precedes(slots[a] as number, slots[b] as number));
    });
  }

  get bytes(): number {
    const { size } = this.#table;
    return (1 + TREE_BYTES.slot) * size + TREE_BYTES.fixed * this.#trees.length + (this.#steadyCosts?.byteLength ?? 0);
  }

  /** Recomputes the bounds of the slots that changed since the last call, and returns those slots. */
  catchUp(context: PlacementContext): Int32Array {
    const table = this.#table;
    if (this.#policy !== context.fleet.policy) this.#prepare(context);
    const slots = table.changesSince(this.#position);
    const isBulk = slots.length > table.size / 4;
    if (!isBulk && !this.#domains) (this.#trees[0] as TournamentTree).prefetch(slots);
    for (let index = 0; index < slots.length; index++) {
      const slot = slots[index] as number;
      if ((table.rebuiltAt[slot] as number) > this.#position) this.#steady[slot] = UNCHECKED;
      if (isBulk) this.#treeOf(slot).setDeferred(this.#leafOf(slot), this.#boundOf(slot));
      else this.putBack(slot);
    }
    if (isBulk) for (const tree of this.#trees) tree.rebuild();
    this.#position = table.position;
    return slots;
  }

  /** The lowest bound in a domain, and the slot that has it. */
  lowestIn(domain: number): number {
    return (this.#trees[domain] as TournamentTree).minKey;
  }

  lowestSlotIn(domain: number): number {
    const { minSlot } = this.#trees[domain] as TournamentTree;
    const domains = this.#domains;
    return domains ? (domains.slots[(domains.starts[domain] as number) + minSlot] as number) : minSlot;
  }

  /** One slot's bound, with its steady costs. `EXCLUDED` also for a slot that has been removed. */
  at(slot: number, context: PlacementContext): number {
    const [tree, leaf] = [this.#treeOf(slot), this.#leafOf(slot)];
    if (this.#steady[slot] === UNCHECKED && tree.keyAt(leaf) !== EXCLUDED) this.#checkSteady(slot, context);
    return tree.keyAt(leaf);
  }

  /** Removes and returns the next slot that may beat `best`, or -1. It stays out until it changes or is put back. */
  popBetterThan(
    best: Pick<Candidate, 'cost'> & { readonly host?: Host },
    domain: number,
    context: PlacementContext,
  ): number {
    const tree = this.#trees[domain] as TournamentTree;
    for (let checked = 0; ; context.budget.checkSlice(++checked)) {
      const { minKey } = tree;
      if (minKey === EXCLUDED || minKey > best.cost) return -1;
      const slot = this.lowestSlotIn(domain);
      if (minKey === best.cost && best.host && (this.#table.hostAt(slot) as Host).name > best.host.name) return -1;
      if (minKey === UNKNOWN || this.#steady[slot] !== UNCHECKED) {
        tree.set(tree.minSlot, EXCLUDED);
        return slot;
      }
      this.#checkSteady(slot, context);
    }
  }

  putBack(slot: number): void {
    this.#treeOf(slot).set(this.#leafOf(slot), this.#boundOf(slot));
  }

  #treeOf(slot: number): TournamentTree {
    return this.#trees[this.#domains ? (this.#domains.domainAt[slot] as number) : 0] as TournamentTree;
  }

  #leafOf(slot: number): number {
    return this.#domains ? (this.#domains.positionAt[slot] as number) : slot;
  }

  #checkSteady(slot: number, { needs, fleet, profile }: PlacementContext): void {
    const cost = filterAndScore(profile.steady, this.#table.hostAt(slot) as Host, needs, fleet);
    this.#steady[slot] = cost === 0 ? FREE_OF_COST : cost === EXCLUDED ? REJECTED : COSTLY;
    if (this.#steady[slot] === COSTLY) {
      this.#steadyCosts ??= new Float64Array(this.#table.size);
      this.#steadyCosts[slot] = cost;
    }
    if (cost === 0) return;
    this.#hasSteadyEffect = true;
    this.putBack(slot);
  }

  /** A policy change rebuilds every host's tree, so `catchUp` then recomputes every slot. */
  #prepare({ needs, fleet, budget }: PlacementContext): void {
    const { policy } = fleet;
    this.#policy = policy;
    this.#spreads = policy.strategy === 'spread';
    this.#strategyWeight = policy.costs.strategy;
    this.#step = roundingStepOf(policy);
    const terms = [...needs.totals].map(([resourceClass, amount]) => ({
      column: this.#table.column(resourceClass, budget),
      amount,
      weight: policy.resourceWeights[resourceClass] ?? 1,
    }));
    this.#weights = terms.reduce((sum, { weight }) => sum + weight, 0);
    this.#scarceWeight = policy.costs.scarce;
    this.#numaWeight = policy.costs.numaNodes;
    this.#scarceColumns = unrequestedScarceClasses(needs, fleet).flatMap(
      (name) => this.#table.column(name, budget) ?? [],
    );
    // A part without amounts can come from any pool, which the table doesn't show.
    const isEstimable = policy.strategy !== 'dense' && needs.demands.every(({ amounts }) => amounts.length > 0);
    this.#terms =
      isEstimable && terms.every((term): term is ClassTerm => term.column !== undefined) ? terms : undefined;
  }

  /** Repeats the arithmetic of `strategyCost` and `hostSideCandidates` operation for operation, so equal hosts tie. */
  #boundOf(slot: number): number {
    const steady = this.#hasSteadyEffect ? this.#steady[slot] : UNCHECKED;
    if (steady === REJECTED) return EXCLUDED;
    const ofHost =
      (this.#table.costs[slot] as number) + (steady === COSTLY ? (this.#steadyCosts?.[slot] as number) : 0);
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
