import { MAX_LISTED } from '@berth/api';
import type { Constraint, Host } from '@berth/state';
import type { PlacementContext } from '../scoring/candidates.ts';
import type { HostSelector } from '../selection/host-selector.ts';
import type { HostTable } from '../selection/host-table.ts';
import type { CacheEntry } from '../selection/shape-cache.ts';
import { EXCLUDED, TournamentTree, TREE_BYTES } from '../selection/tournament-tree.ts';
import { lacksOnlyCapacity, shortfallOf } from './shortfall.ts';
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
  #counts: number[] = [];
  #constraints: unknown;
  #position = 0;
  /** The slots that had changed by `#position`, and are still to be classified. */
  #outdated: number[] = [];
  /** Its copies share this, so that a scan also starts where one of theirs stopped. */
  #scan = { slot: 0 };

  constructor(table: HostTable) {
    this.#table = table;
    this.#stages = new Int16Array(table.size);
    this.#closest = new TournamentTree(table.size, table.precedes);
  }

  static of(context: PlacementContext, selector: HostSelector): Diagnosis {
    const { needs, profile } = context;
    const diagnosis = selector.cached('diagnosis', context, (table) => new Diagnosis(table));
    diagnosis.#catchUp(context);
    const perRequest = profile.perRequest.constraints.filter(({ appliesTo }) => appliesTo?.(needs) ?? true);
    return perRequest.length > 0 ? diagnosis.#copyWith(perRequest, context) : diagnosis;
  }

  get bytes(): number {
    return this.#stages.byteLength + TREE_BYTES.slot * this.#table.size;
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

  /** The hosts that pass the rules before `stage`, from the host where the last scan stopped, as it may fit again. */
  *hostsFrom(stage: number): Generator<Host> {
    const scan = this.#scan;
    const [first, { length }] = [scan.slot, this.#stages];
    for (let step = 0; step < length; step++) {
      scan.slot = (first + step) % length;
      if ((this.#stages[scan.slot] as number) >= stage) yield this.#table.hostAt(scan.slot) as Host;
    }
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
    if (this.#constraints === context.fleet.constraints) this.#classifyOutdated(context);
    else this.#reset(context);
    const changed = table.changesSince(this.#position);
    // Any host's shortfall may be in a pool that has changed.
    const hasChangedPool = changed.some((slot) => table.roots[slot]?.report?.shared);
    this.#outdated = Array.from(hasChangedPool ? table.changesSince(0) : changed);
    this.#position = table.position;
    this.#classifyOutdated(context);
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
    // -1 / size keeps the order by size, but sorts before every positive key.
    this.#closest.set(slot, shortfall && lacksOnlyCapacity(shortfall) ? -1 / size : size);
  }

  #setStage(slot: number, stage: number): void {
    const before = this.#stages[slot] as number;
    if (before !== NO_HOST) this.#counts[before] = this.countAt(before) - 1;
    if (stage !== NO_HOST) this.#counts[stage] = this.countAt(stage) + 1;
    this.#stages[slot] = stage;
  }

  #copyWith(perRequest: readonly Constraint[], { needs, fleet }: PlacementContext): Diagnosis {
    const table = this.#table;
    const copy = new Diagnosis(table);
    [copy.rules, copy.#counts, copy.#scan] = [this.rules, [...this.#counts], this.#scan];
    copy.#stages.set(this.#stages);
    for (const [stage, rule] of this.rules.entries()) {
      if (!perRequest.includes(rule)) continue;
      for (let slot = 0; slot < table.size; slot++)
        if ((copy.#stages[slot] as number) > stage && !rule.admits(table.hostAt(slot) as Host, needs, fleet))
          copy.#setStage(slot, stage);
    }
    for (let slot = 0; slot < table.size; slot++)
      if (copy.#stages[slot] === this.rules.length) copy.#closest.setDeferred(slot, this.#closest.keyAt(slot));
    copy.#closest.rebuild();
    return copy;
  }
}
