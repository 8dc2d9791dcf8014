import { Heap, type Seated } from '@berth/collections';
import type { Itinerary, Leg, Mover } from './itinerary.ts';
import { fullnessOf, type Load, type Loads, type Size } from './loads.ts';

/** A move is worth making if its source ends up more than this much fuller than its destination began. */
const LEAST_GAP = 0.001;
const MOST_MOVERS = 10_000;
/** Destinations that are kept in order, over all sizes and at least for one. */
const MOST_BIDS = 250_000;
const FEWEST_BIDS = 25;

/** What an instance of some size would add to the variance on one host. */
interface Bid extends Seated {
  readonly load: Load;
  readonly order: number;
  price: number;
}

interface Auction {
  readonly size: Size;
  readonly bids: Heap<Bid>;
  readonly byLoad: Map<Load, Bid>;
}

/** Adds the move that evens the used shares most, again and again. False if it may have overlooked one. */
export function evenOut(itinerary: Itinerary, maxMoves: number): boolean {
  const descent = new Descent(itinerary);
  while (itinerary.length < maxMoves && itinerary.spent < 1 && descent.step());
  // A later move can take the point out of an earlier one.
  for (const leg of itinerary.legs) {
    itinerary.remove(leg);
    if (gainOf(leg, itinerary.loads) > 0) itinerary.add(leg);
  }
  return itinerary.length === maxMoves || (descent.seesAll && itinerary.spent < 1);
}

/** Above 0 for a move that is worth making. */
function gainOf({ mover, to, size }: Leg, loads: Loads): number {
  return reliefOf(mover, loads) - loads.varianceOf(to, size, 1);
}

function reliefOf({ from, size }: Mover, loads: Loads): number {
  return -loads.varianceOf(from, size, -1) - 2 * LEAST_GAP * loads.bulkOf(size);
}

/** Steepest descent from the fullest hosts to the emptiest. */
class Descent {
  seesAll = true;
  readonly #itinerary: Itinerary;
  /** Each with the hosts that it can't go to. Room only shrinks, so none is asked twice. */
  readonly #movers = new Map<Mover, Set<Load>>();
  readonly #auctions = new Map<string, Auction>();

  constructor(itinerary: Itinerary) {
    this.#itinerary = itinerary;
    const gauged = itinerary.loads.all.map((load) => ({ load, fullness: fullnessOf(load) }));
    for (const { load } of gauged.toSorted((a, b) => b.fullness - a.fullness)) {
      this.seesAll = this.#movers.size < MOST_MOVERS;
      if (!this.seesAll) break;
      for (const mover of itinerary.moversOn(load)) this.#movers.set(mover, new Set());
    }
    const emptiestFirst = gauged.sort((a, b) => a.fullness - b.fullness).map(({ load }) => load);
    const sizes = new Map([...this.#movers.keys()].map(({ shape, size }) => [shape, size]));
    const most = Math.max(FEWEST_BIDS, MOST_BIDS / sizes.size);
    for (const [shape, size] of sizes) this.#auctions.set(shape, this.#open(size, emptiestFirst, most));
  }

  /** False when no move is worth making. */
  step(): boolean {
    const leg = this.#steepest();
    if (!leg) return false;
    this.#itinerary.add(leg);
    this.#movers.delete(leg.mover);
    for (const auction of this.#auctions.values()) {
      for (const load of [leg.mover.from, leg.to]) this.#reprice(auction, auction.byLoad.get(load));
    }
    return true;
  }

  #open(size: Size, loads: readonly Load[], most: number): Auction {
    const bids = new Heap<Bid>((a, b) => (a.price - b.price || a.order - b.order) < 0);
    const auction = { size, bids, byLoad: new Map<Load, Bid>() };
    for (const [order, load] of loads.entries()) {
      if (auction.byLoad.size >= most || this.#itinerary.spent > 1 / 2) {
        this.seesAll = false;
        break;
      }
      if (!this.#itinerary.mightTake(load, size) || load.host.root.closure) continue;
      const bid = { load, order, price: 0, seat: -1 };
      auction.byLoad.set(load, bid);
      this.#reprice(auction, bid);
    }
    return auction;
  }

  #reprice({ size, bids }: Auction, bid: Bid | undefined): void {
    if (!bid) return;
    bid.price = this.#itinerary.loads.varianceOf(bid.load, size, 1);
    bids.put(bid);
  }

  #steepest(): Leg | undefined {
    const itinerary = this.#itinerary;
    const { loads } = itinerary;
    itinerary.spend(this.#movers.size + this.#auctions.size);
    const leads = [...this.#movers].flatMap(([mover, barred]) => {
      const { bids } = this.#auctions.get(mover.shape) as Auction;
      const relief = reliefOf(mover, loads);
      const hope = relief - (bids.first?.price ?? relief);
      return hope > 0 ? { mover, barred, bids, relief, hope } : [];
    });
    let best: { leg?: Leg; gain: number } = { gain: 0 };
    for (const { mover, barred, bids, relief, hope } of leads.sort((a, b) => b.hope - a.hope)) {
      if (hope <= best.gain) break;
      for (const { load, price } of bids.inOrder()) {
        if (relief - price <= best.gain || itinerary.spent >= 1) break;
        itinerary.spend(1);
        const leg = barred.has(load) ? undefined : itinerary.route(mover, load);
        if (!leg) barred.add(load);
        else if (gainOf(leg, loads) > best.gain) best = { leg, gain: gainOf(leg, loads) };
      }
    }
    return best.leg;
  }
}
