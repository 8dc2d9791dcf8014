import { MAX_LISTED } from '@berth/api';
import { getOrInsert } from '@berth/base';
import type { Constraint, Host } from '@berth/state';
import { type PlacementContext, shapeKeyOf } from '../scoring/candidates.ts';
import type { HostTable } from '../selection/host-table.ts';
import { type CacheEntry, ShapeCache } from '../selection/shape-cache.ts';
import { EXCLUDED, TournamentTree } from '../selection/tournament-tree.ts';
import { lacksOnlyCapacity, shortfallOf } from './shortfall.ts';
import { suppliersConstraint } from './suppliers.ts';

const CACHE_BYTES = 128e6;
const BYTES_PER_SLOT = 12;
const NO_HOST = -1;

/**
 * For one request shape: the first constraint that rejects each host, and how close the remaining hosts come to
 * fitting. It is updated incrementally from the host table's journal.
 */
export class Diagnosis implements CacheEntry {
  /** Set for the duration of each update, so that it stays true if a rule throws midway. */
  isInvalid = false;
  /** In the order applied. A host's stage is the index of the rule that rejects it, or `rules.length` if none does. */
  rules: readonly Constraint[] = [];
  readonly #table: HostTable;
  readonly #stages: Int16Array;
  readonly #closest: TournamentTree;
  #counts: number[] = [];
  #constraints: unknown;
  #position = 0;
  #lastYielded = 0;

  constructor(table: HostTable) {
    this.#table = table;
    this.#stages = new Int16Array(table.size);
    this.#closest = new TournamentTree(table);
  }

  get bytes(): number {
    return BYTES_PER_SLOT * this.#table.size;
  }

  catchUp(context: PlacementContext): void {
    const table = this.#table;
    this.isInvalid = true;
    let slots = table.changesSince(this.#position);
    // Start over when a pool has changed, because any host's shortfall may be in that pool.
    if (this.#constraints !== context.fleet.constraints || slots.some((slot) => !table.hostAt(slot))) {
      this.#reset(context);
      slots = table.changesSince(0);
    }
    for (const slot of slots) this.#classify(slot, context);
    this.#position = table.position;
    this.isInvalid = false;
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
    const [first, { length }] = [this.#lastYielded, this.#stages];
    for (let step = 0; step < length; step++) {
      this.#lastYielded = (first + step) % length;
      if ((this.#stages[this.#lastYielded] as number) >= stage) yield this.#table.hostAt(this.#lastYielded) as Host;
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

  #reset({ fleet: { constraints } }: PlacementContext): void {
    const ofKind = (wanted: string): Constraint[] => constraints.filter(({ kind }) => kind === wanted);
    this.#constraints = constraints;
    this.rules = [...ofKind('match'), suppliersConstraint, ...ofKind('room')];
    this.#counts = new Array<number>(this.rules.length + 1).fill(0);
    this.#stages.fill(NO_HOST);
  }

  #classify(slot: number, { needs, fleet }: PlacementContext): void {
    const host = this.#table.hostAt(slot);
    if (!host) return;
    const { rules } = this;
    let stage = 0;
    while (rules[stage]?.admits(host, needs, fleet)) stage++;
    const before = this.#stages[slot] as number;
    if (before !== NO_HOST) this.#counts[before] = this.countAt(before) - 1;
    this.#counts[stage] = this.countAt(stage) + 1;
    this.#stages[slot] = stage;
    const shortfall = stage === rules.length ? shortfallOf(host, needs) : undefined;
    const size = shortfall?.size ?? EXCLUDED;
    // -1 / size keeps the order by size, but sorts before every positive key.
    this.#closest.set(slot, shortfall && lacksOnlyCapacity(shortfall) ? -1 / size : size);
  }
}

/** Caches diagnoses by request shape for as long as their host table is in use. */
export class DiagnosisCache {
  readonly #byTable = new WeakMap<HostTable, ShapeCache<Diagnosis>>();

  /** Returns an up-to-date diagnosis. It can't be cached if a per-request constraint applies to the request. */
  of(table: HostTable, context: PlacementContext): Diagnosis {
    const { needs, profile } = context;
    const cache = getOrInsert(this.#byTable, table, () => new ShapeCache<Diagnosis>(CACHE_BYTES));
    const isPerRequest = profile.perRequest.constraints.some(({ appliesTo }) => appliesTo?.(needs) ?? true);
    const create = (): Diagnosis => new Diagnosis(table);
    const diagnosis = isPerRequest ? create() : cache.get(shapeKeyOf(context), create);
    diagnosis.catchUp(context);
    return diagnosis;
  }
}
