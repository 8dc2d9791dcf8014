import { Heap, type Seated } from '@berth/collections';
import type { Host, Provider } from '@berth/fleet';
import { byMerit, hostOffers, type Inquiry, type Offer, poolCost, wholeCost } from '../offers.ts';
import type { Route } from '../routes.ts';
import type { Cached } from '../shape-cache.ts';
import { Estimates, UNKNOWN } from './estimates.ts';
import type { HostTable } from './host-table.ts';

const BYTES_PER_SLOT = 18;
const BYTES_PER_ENTRY = 200;
const NOBODY = { cost: Number.POSITIVE_INFINITY };

/** The hosts that share a route: the same units from the same pools. Most fleets have one lane, without pools. */
interface Lane extends Seated {
  readonly key: string;
  readonly route: Route;
  /** In the order of their own side's cost, which no change to a pool disturbs. */
  readonly entries: Heap<Entry>;
  /** Undefined while the pools have no room. */
  poolCost: number | undefined;
}

interface Entry extends Offer, Seated {
  readonly lane: Lane;
}

/** An offer whose turn may come next in a walk, at its whole cost. */
interface Step extends Offer, Seated {
  /** Absent for one that was made during this walk. */
  readonly entry?: Entry;
}

/**
 * Every offer for one request shape, in order. A host that changes gets only a new estimate; the rules are asked
 * when its turn comes, and their answer is kept until it changes again.
 */
export class Ranking implements Cached {
  isTorn = false;
  readonly #table: HostTable;
  readonly #estimates: Estimates;
  readonly #lanes = new Map<string, Lane>();
  readonly #lanesByPool = new Map<Provider, Set<Lane>>();
  /** The lanes that have an offer, by their best one. */
  readonly #open = new Heap<Lane>((a, b) => precedes(stepTo(a.entries.first), stepTo(b.entries.first)));
  readonly #entries = new Map<number, Entry[]>();
  /** The last walk's new offers. Most are taken, and so are out of date by the next walk, and never need a lane. */
  readonly #fresh: Array<readonly [slot: number, offers: readonly Offer[]]> = [];
  /** Slots and pools whose search gave up. They are tried again at every use. */
  readonly #unsureSlots: number[] = [];
  readonly #unsurePools = new Set<Provider>();
  #position = 0;

  constructor(table: HostTable) {
    this.#table = table;
    this.#estimates = new Estimates(table);
  }

  get bytes(): number {
    return BYTES_PER_SLOT * this.#table.size + BYTES_PER_ENTRY * this.#entries.size;
  }

  /** The offers from best to worst. The fleet must not change during the walk. */
  *walk(inquiry: Inquiry): Generator<Offer> {
    this.isTorn = true;
    this.#catchUp(inquiry);
    const frontier = new Heap<Step>(precedes);
    const reach = (entry: Entry | undefined): void => {
      const step = stepTo(entry);
      if (step) frontier.put(step);
    };
    reach(this.#open.first?.entries.first);
    for (let step = this.#next(frontier, inquiry); step; step = this.#next(frontier, inquiry)) {
      yield step;
      frontier.remove(step);
      const { entry } = step;
      entry?.lane.entries.below(entry).forEach(reach);
      if (entry?.seat === 0) for (const lane of this.#open.below(entry.lane)) reach(lane.entries.first);
    }
  }

  /** The frontier's best, once no estimate can beat it. */
  #next(frontier: Heap<Step>, inquiry: Inquiry): Step | undefined {
    this.isTorn = true;
    for (;;) {
      const slot = this.#estimates.takeBefore(frontier.first ?? NOBODY, inquiry);
      if (slot < 0) break;
      const offers = this.#offersAt(slot, inquiry, true);
      if (offers.length > 0) this.#fresh.push([slot, offers]);
      for (const { host, route, cost, picks } of offers) frontier.put({ host, route, cost, picks, seat: -1 });
    }
    this.isTorn = false;
    return frontier.first;
  }

  #catchUp(inquiry: Inquiry): void {
    const table = this.#table;
    for (const [slot, offers] of this.#fresh.splice(0))
      if ((table.changedAt[slot] as number) <= this.#position) this.#enter(slot, offers, inquiry);
    this.#position = table.position;
    const changed = this.#estimates.catchUp(inquiry);
    if (this.#entries.size > 0) for (const slot of changed) this.#forget(slot, inquiry);
    for (const slot of this.#unsureSlots.splice(0)) {
      this.#forget(slot, inquiry);
      this.#estimates.putBack(slot);
    }
    for (const pool of [...this.#unsurePools]) this.#repriceLanesOf(pool, inquiry);
    const unknown = { cost: UNKNOWN };
    for (
      let slot = this.#estimates.takeBefore(unknown, inquiry);
      slot >= 0;
      slot = this.#estimates.takeBefore(unknown, inquiry)
    )
      this.#enter(slot, this.#offersAt(slot, inquiry, false), inquiry);
  }

  #offersAt(slot: number, inquiry: Inquiry, keepsPicks: boolean): Offer[] {
    const { effort } = inquiry;
    const wasCut = effort.cut;
    effort.cut = false;
    const offers = hostOffers(this.#table.hostAt(slot) as Host, inquiry, keepsPicks);
    if (effort.cut) this.#unsureSlots.push(slot);
    effort.cut ||= wasCut;
    return offers;
  }

  #forget(slot: number, inquiry: Inquiry): void {
    if (this.#lanesByPool.size > 0) this.#repriceLanesOf(this.#table.roots[slot] as Provider, inquiry);
    const entries = this.#entries.get(slot);
    if (!entries) return;
    this.#entries.delete(slot);
    for (const entry of entries) {
      entry.lane.entries.remove(entry);
      this.#reseat(entry.lane);
      this.#dropIfEmpty(entry.lane);
    }
  }

  #enter(slot: number, offers: readonly Offer[], inquiry: Inquiry): void {
    const entries = offers.map(({ host, route, cost, price }): Entry => {
      const lane = this.#laneOf(route, inquiry);
      const entry = { host, route: lane.route, cost, price, lane, seat: -1 };
      lane.entries.put(entry);
      this.#reseat(lane);
      return entry;
    });
    if (entries.length > 0) this.#entries.set(slot, entries);
  }

  #repriceLanesOf(pool: Provider, inquiry: Inquiry): void {
    this.#unsurePools.delete(pool);
    for (const lane of this.#lanesByPool.get(pool) ?? []) {
      lane.poolCost = this.#priceOf(lane.route, inquiry);
      this.#reseat(lane);
    }
  }

  #priceOf(route: Route, inquiry: Inquiry): number | undefined {
    const cost = poolCost(route, inquiry);
    if (inquiry.effort.cut) for (const pool of route.pools) this.#unsurePools.add(pool);
    return cost;
  }

  #reseat(lane: Lane): void {
    if (stepTo(lane.entries.first)) this.#open.put(lane);
    else this.#open.remove(lane);
  }

  #laneOf(route: Route, inquiry: Inquiry): Lane {
    const key =
      route.pools.length === 0 ? '' : JSON.stringify([route.fromPools, route.pools.map(({ name }) => name)]);
    const known = this.#lanes.get(key);
    if (known) return known;
    const lane = {
      key,
      route,
      entries: new Heap<Entry>(precedes),
      poolCost: this.#priceOf(route, inquiry),
      seat: -1,
    };
    this.#lanes.set(key, lane);
    for (const pool of route.pools)
      this.#lanesByPool.set(pool, (this.#lanesByPool.get(pool) ?? new Set()).add(lane));
    return lane;
  }

  #dropIfEmpty(lane: Lane): void {
    if (lane.entries.first) return;
    this.#lanes.delete(lane.key);
    for (const pool of lane.route.pools) this.#lanesByPool.get(pool)?.delete(lane);
  }
}

function stepTo(entry: Entry | undefined): Step | undefined {
  if (entry?.lane.poolCost === undefined) return undefined;
  return {
    host: entry.host,
    route: entry.route,
    cost: wholeCost(entry, entry.lane.poolCost),
    entry,
    seat: -1,
  };
}

function precedes(a: Offer | undefined, b: Offer | undefined): boolean {
  return a !== undefined && (b === undefined || byMerit(a, b) < 0);
}
