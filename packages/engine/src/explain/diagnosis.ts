import { MAX_LISTED } from '@berth/api';
import { sumOf } from '@berth/base';
import { type Constraint, equivalenceKeyOf, freeCapacity, type Host, type Provider, type Tree } from '@berth/state';
import type { PlacementContext } from '../scoring/candidates.ts';
import type { HostSelector } from '../selection/host-selector.ts';
import type { HostTable } from '../selection/host-table.ts';
import type { CacheEntry } from '../selection/shape-cache.ts';
import { EXCLUDED, TournamentTree, TREE_BYTES } from '../selection/tournament-tree.ts';
import { Progress } from '../slices/sliced-search.ts';
import { fitsWhenEmpty, lacksOnlyCapacity, shortfallOf } from './shortfall.ts';
import { suppliersConstraint } from './suppliers.ts';

const NO_HOST = -1;

/**
 * For one request shape: the first constraint that rejects each host, and how close the remaining hosts come to
 * fitting. It is updated incrementally from the host table's journal. The per-request rules are applied to a copy.
 */
export class Diagnosis implements CacheEntry {
  /** In the order applied. A host's stage is the index of the rule that rejects it, or `rules.length` if none does. */
  rules: readonly Constraint[] = [];
  readonly #table: HostTable;
  readonly #stages: Int16Array;
  readonly #closest: TournamentTree;
  readonly #pools = new Map<Provider, { tree: Tree; unavailableReason: string | undefined; free: string }>();
  #counts: number[] = [];
  #constraints: unknown;
  #position = 0;
  /** The slots that had changed by `#position`, and are still to be classified. */
  #outdated: number[] = [];
  /** Where the last scan stopped, and by slot whether the host is known to be too small. Its copies share this. */
  readonly #scan: { slot: number; readonly isTooSmall: Uint8Array };

  private constructor(table: HostTable, original?: Diagnosis) {
    this.#table = table;
    this.#scan = original ? original.#scan : { slot: 0, isTooSmall: new Uint8Array(table.size) };
    this.#stages = new Int16Array(table.size);
    this.#closest = new TournamentTree(table.size, table.precedes);
  }

  static of(context: PlacementContext, selector: HostSelector): Diagnosis {
    const { needs, profile } = context;
    const diagnosis = Diagnosis.ofShape(context, selector);
    const perRequest = profile.perRequest.constraints.filter(({ appliesTo }) => appliesTo?.(needs) ?? true);
    return perRequest.length > 0 ? diagnosis.#copyWith(perRequest, context) : diagnosis;
  }

  /** Without the per-request rules. */
  static ofShape(context: PlacementContext, selector: HostSelector): Diagnosis {
    const diagnosis = selector.cached('diagnosis', context, (table) => new Diagnosis(table));
    diagnosis.#catchUp(context);
    return diagnosis;
  }

  get bytes(): number {
    return (3 + TREE_BYTES.slot) * this.#table.size;
  }

  countAt(stage: number): number {
    return this.#counts[stage] ?? 0;
  }

  /** The first few hosts that the rule at this stage rejects. */
  sampleAt(stage: number): Host[] {
    const sample: Host[] = [];
    for (let slot = -1; sample.length < Math.min(MAX_LISTED, this.countAt(stage)); ) {
      slot = this.#stages.indexOf(stage, slot + 1);
      sample.push(this.#table.hostAt(slot) as Host);
    }
    return sample;
  }

  /** How many hosts pass the rules before this stage. */
  countFrom(stage: number): number {
    return sumOf(this.#counts.slice(stage), (count) => count);
  }

  /** False only if no host that passes the rules before `stage` could take the instance, even if it were empty. */
  anyFitsWhenEmpty(stage: number, context: PlacementContext): boolean {
    const { budget } = context;
    const scan = this.#scan;
    // It starts from the host where the last scan stopped, as that may fit again.
    const [first, { length }] = [scan.slot, this.#stages];
    for (let [step, done] = [0, 0]; step < length; step++) {
      scan.slot = (first + step) % length;
      if ((this.#stages[scan.slot] as number) < stage || scan.isTooSmall[scan.slot]) continue;
      if (fitsWhenEmpty(this.#table.hostAt(scan.slot) as Host, context) || budget.hitLimit) return true;
      scan.isTooSmall[scan.slot] = 1;
      budget.checkSlice(++done);
    }
    return false;
  }

  /** The hosts that pass every rule, smallest shortfall first. Hosts that lack only capacity precede the others. */
  closest(max: number): Host[] {
    const taken: Array<[slot: number, key: number]> = [];
    while (taken.length < max && this.#closest.minKey !== EXCLUDED) {
      taken.push([this.#closest.minSlot, this.#closest.minKey]);
      this.#closest.set(this.#closest.minSlot, EXCLUDED);
    }
    for (const [slot, key] of taken) this.#closest.set(slot, key);
    return taken.map(([slot]) => this.#table.hostAt(slot) as Host);
  }

  #catchUp(context: PlacementContext): void {
    const table = this.#table;
    const isResumed = this.#outdated.length > 0;
    if (this.#constraints === context.fleet.constraints) this.#classifyOutdated(context);
    else this.#reset(context);
    const changed = table.changesSince(this.#position);
    let hasChangedPool = false;
    for (const slot of changed)
      if (!table.hostAt(slot)) hasChangedPool = this.#notePool(slot, isResumed, context) || hasChangedPool;
    this.#outdated = Array.from(hasChangedPool ? table.changesSince(0) : changed);
    this.#position = table.position;
    this.#classifyOutdated(context);
  }

  /**
   * Returns whether the pool has changed in a way that any host's shortfall may show. A pass in slices would never end
   * if it started over for the amounts of a busy pool, which only affect the choice of the closest hosts.
   */
  #notePool(slot: number, isResumed: boolean, { needs }: PlacementContext): boolean {
    const pool = this.#table.roots[slot] as Provider;
    const before = this.#pools.get(pool);
    if (!pool.tree) return this.#pools.delete(pool);
    const free = [...needs.totals].map(([name, amount]) => Math.min(amount, freeCapacity(pool, name, needs))).join();
    const isAsBefore = pool.tree === before?.tree && pool.unavailableReason === before.unavailableReason;
    if (isAsBefore && (isResumed || free === before.free)) return false;
    this.#pools.set(pool, { tree: pool.tree, unavailableReason: pool.unavailableReason, free });
    return true;
  }

  #reset({ fleet: { constraints } }: PlacementContext): void {
    const ofKind = (wanted: string): Constraint[] => constraints.filter(({ kind }) => kind === wanted);
    this.#constraints = constraints;
    this.rules = [...ofKind('match'), suppliersConstraint, ...ofKind('room')];
    this.#counts = new Array<number>(this.rules.length + 1).fill(0);
    this.#stages.fill(NO_HOST);
    this.#position = 0;
  }

  #classifyOutdated(context: PlacementContext): void {
    const outdated = this.#outdated;
    for (let done = 0; outdated.length > 0; outdated.pop()) {
      context.budget.checkSlice(done++);
      this.#classify(outdated[outdated.length - 1] as number, context);
    }
  }

  #classify(slot: number, { needs, fleet }: PlacementContext): void {
    const host = this.#table.hostAt(slot);
    const { rules } = this;
    let stage = host ? 0 : NO_HOST;
    for (let rule = rules[stage]; host && rule; rule = rules[++stage])
      if ((rule.shape || rule === suppliersConstraint) && !rule.admits(host, needs, fleet)) break;
    const shortfall = host && stage === rules.length ? shortfallOf(host, needs) : undefined;
    const size = shortfall?.size ?? EXCLUDED;
    this.#setStage(slot, stage);
    this.#scan.isTooSmall[slot] = 0;
    // -1 / size keeps the order by size, but sorts before every positive key.
    this.#closest.set(slot, shortfall && lacksOnlyCapacity(shortfall) ? -1 / size : size);
  }

  #setStage(slot: number, stage: number): void {
    const before = this.#stages[slot] as number;
    if (before !== NO_HOST) this.#counts[before] = this.countAt(before) - 1;
    if (stage !== NO_HOST) this.#counts[stage] = this.countAt(stage) + 1;
    this.#stages[slot] = stage;
  }

  #copyWith(perRequest: readonly Constraint[], { needs, fleet, budget }: PlacementContext): Diagnosis {
    const table = this.#table;
    const stages = [...this.rules.entries()].filter(([, rule]) => perRequest.includes(rule));
    const begin = (): { copy: Diagnosis; slot: number } => {
      const copy = new Diagnosis(table, this);
      [copy.rules, copy.#counts] = [this.rules, [...this.#counts]];
      copy.#stages.set(this.#stages);
      return { copy, slot: 0 };
    };
    const progress = budget.search?.isStoppable
      ? budget.search.progress.nested(equivalenceKeyOf(needs, 1))
      : new Progress();
    const state = progress.nested(table).of(fleet.removalCount, begin);
    const { copy } = state;
    for (let done = 0; state.slot < table.roots.length; budget.checkSlice(++done)) {
      const slot = state.slot++;
      const host = table.hostAt(slot) as Host;
      for (const [stage, rule] of stages)
        if ((copy.#stages[slot] as number) > stage && !rule.admits(host, needs, fleet)) copy.#setStage(slot, stage);
      if (copy.#stages[slot] === copy.rules.length) copy.#closest.setDeferred(slot, this.#closest.keyAt(slot));
    }
    copy.#closest.rebuild();
    return copy;
  }
}
