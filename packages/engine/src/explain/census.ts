import { MOST_LISTED } from '@berth/contracts';
import type { Constraint, Host } from '@berth/fleet';
import type { Inquiry } from '../offers.ts';
import type { HostTable } from '../ranking/host-table.ts';
import { Tournament } from '../ranking/tournament.ts';
import type { Cached } from '../shape-cache.ts';
import { lacksOnlyCapacity, shortfallOf } from './shortfall.ts';
import { suppliers } from './suppliers.ts';

const BYTES_PER_SLOT = 12;
const OUT = Number.POSITIVE_INFINITY;
const NO_HOST = -1;

/** For one shape of request: the first rule that removes each host, and how close the others come. */
export class Census implements Cached {
  isTorn = false;
  /** In the funnel's order. A host's stage is its rule's index, or their number if it passes them all. */
  rules: readonly Constraint[] = [];
  readonly #table: HostTable;
  readonly #stages: Int16Array;
  readonly #closest: Tournament;
  #counts: number[] = [];
  #constraints: unknown;
  #position = 0;
  #lastGiven = 0;

  constructor(table: HostTable) {
    this.#table = table;
    this.#stages = new Int16Array(table.size);
    this.#closest = new Tournament(table);
  }

  get bytes(): number {
    return BYTES_PER_SLOT * this.#table.size;
  }

  catchUp(inquiry: Inquiry): void {
    const table = this.#table;
    this.isTorn = true;
    let slots = table.changesSince(this.#position);
    // What a host lacks may be a pool's room.
    if (this.#constraints !== inquiry.fleet.constraints || slots.some((slot) => !table.hostAt(slot))) {
      this.#reset(inquiry);
      slots = table.changesSince(0);
    }
    for (const slot of slots) this.#count(slot, inquiry);
    this.#position = table.position;
    this.isTorn = false;
  }

  countAt(stage: number): number {
    return this.#counts[stage] ?? 0;
  }

  /** The first few that a rule removes. */
  sampleAt(stage: number): Host[] {
    const sample: Host[] = [];
    for (let slot = -1; sample.length < Math.min(MOST_LISTED, this.countAt(stage)); ) {
      slot = this.#stages.indexOf(stage, slot + 1);
      sample.push(this.#table.hostAt(slot) as Host);
    }
    return sample;
  }

  /** Those that reach a stage. It starts with the one that it gave last, which was probably the one wanted. */
  *hostsFrom(stage: number): Generator<Host> {
    const [first, { length }] = [this.#lastGiven, this.#stages];
    for (let step = 0; step < length; step++) {
      this.#lastGiven = (first + step) % length;
      if ((this.#stages[this.#lastGiven] as number) >= stage)
        yield this.#table.hostAt(this.#lastGiven) as Host;
    }
  }

  /** Of those that pass every rule: first the ones that lack only capacity, and then by how much they lack. */
  closest(most: number): Host[] {
    const taken: Array<[slot: number, key: number]> = [];
    while (taken.length < most && this.#closest.leastKey !== OUT) {
      taken.push([this.#closest.winner, this.#closest.leastKey]);
      this.#closest.set(this.#closest.winner, OUT);
    }
    for (const [slot, key] of taken) this.#closest.set(slot, key);
    return taken.map(([slot]) => this.#table.hostAt(slot) as Host);
  }

  #reset({ fleet: { constraints } }: Inquiry): void {
    const ofKind = (wanted: string): Constraint[] => constraints.filter(({ kind }) => kind === wanted);
    this.#constraints = constraints;
    this.rules = [...ofKind('match'), suppliers, ...ofKind('room')];
    this.#counts = new Array<number>(this.rules.length + 1).fill(0);
    this.#stages.fill(NO_HOST);
  }

  #count(slot: number, { needs, fleet }: Inquiry): void {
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
    const size = shortfall?.size ?? OUT;
    this.#closest.set(slot, shortfall && lacksOnlyCapacity(shortfall) ? -1 / size : size);
  }
}
