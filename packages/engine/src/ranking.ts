import { Heap, type Seated } from '@berth/collections';
import type { Provider } from '@berth/fleet';
import { byMerit, hostOffers, type Inquiry, type Offer, poolCost, wholeCost } from './offers.ts';
import type { Route } from './routes.ts';
import type { Cached } from './shape-cache.ts';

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

/** An entry whose turn may come next in a walk, at its whole cost. */
interface Step extends Offer, Seated {
  readonly entry: Entry;
}

/**
 * Every offer for one request shape, in order. It is brought up to date when it is used, at the cost of the hosts
 * and lanes that changed since.
 */
export class Ranking implements Cached {
  isTorn = false;
  readonly #lanes = new Map<string, Lane>();
  readonly #lanesByPool = new Map<Provider, Set<Lane>>();
  /** The lanes that have an offer, by their best one. */
  readonly #open = new Heap<Lane>((a, b) => precedes(stepTo(a.entries.first), stepTo(b.entries.first)));
  readonly #entries = new Map<Provider, Entry[]>();
  /** Hosts and lanes whose search gave up. They are tried again at every use. */
  readonly #unsure = new Set<Provider>();
  #version = 0;

  /** The offers from best to worst. The fleet must not change during the walk. */
  *walk(inquiry: Inquiry): Generator<Offer> {
    this.isTorn = true;
    this.#catchUp(inquiry);
    this.isTorn = false;
    const frontier = new Heap<Step>(precedes);
    const reach = (entry: Entry | undefined): void => {
      const step = stepTo(entry);
      if (step) frontier.put(step);
    };
    reach(this.#open.first?.entries.first);
    for (let step = frontier.first; step; step = frontier.first) {
      yield step;
      frontier.remove(step);
      const { entry } = step;
      entry.lane.entries.below(entry).forEach(reach);
      if (entry.seat === 0) for (const lane of this.#open.below(entry.lane)) reach(lane.entries.first);
    }
  }

  #catchUp(inquiry: Inquiry): void {
    const { fleet, effort } = inquiry;
    const changed = fleet.changedSince(this.#version);
    this.#version = fleet.version;
    const roots = this.#unsure.size > 0 ? new Set([...changed, ...this.#unsure]) : changed;
    this.#unsure.clear();
    for (const root of roots) {
      const wasCut = effort.cut;
      effort.cut = false;
      if (root.report?.shared) this.#repriceLanesOf(root, inquiry);
      else this.#rerank(root, inquiry);
      if (effort.cut) this.#unsure.add(root);
      effort.cut ||= wasCut;
    }
  }

  #repriceLanesOf(pool: Provider, inquiry: Inquiry): void {
    for (const lane of this.#lanesByPool.get(pool) ?? []) {
      lane.poolCost = poolCost(lane.route, inquiry);
      this.#reseat(lane);
    }
  }

  #rerank(root: Provider, inquiry: Inquiry): void {
    for (const entry of this.#entries.get(root) ?? []) {
      entry.lane.entries.remove(entry);
      this.#reseat(entry.lane);
    }
    const entries = (root.tree ? hostOffers(root.tree, inquiry) : []).map(
      ({ host, route, cost, price }): Entry => {
        const lane = this.#laneOf(route, inquiry);
        const entry = { host, route: lane.route, cost, price, lane, seat: -1 };
        lane.entries.put(entry);
        this.#reseat(lane);
        return entry;
      },
    );
    for (const { lane } of this.#entries.get(root) ?? []) this.#dropIfEmpty(lane);
    if (entries.length > 0) this.#entries.set(root, entries);
    else this.#entries.delete(root);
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
      poolCost: poolCost(route, inquiry),
      seat: -1,
    };
    this.#lanes.set(key, lane);
    for (const pool of route.pools)
      this.#lanesByPool.set(pool, (this.#lanesByPool.get(pool) ?? new Set()).add(lane));
    if (inquiry.effort.cut) for (const pool of route.pools) this.#unsure.add(pool);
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
