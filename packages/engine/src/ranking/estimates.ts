import type { Host } from '@berth/fleet';
import { costOfShare } from '../costs/strategy.ts';
import type { Inquiry, Offer } from '../offers.ts';
import { roundedTo, stepUnder } from '../price.ts';
import { priceBy } from '../rulebook.ts';
import { CAPACITY, type HostTable, ROOM, STRIDE, USED } from './host-table.ts';
import { Tournament } from './tournament.ts';

const OUT = Number.POSITIVE_INFINITY;
/** The estimate for a host whose cost the table can't tell, as when it may draw on a pool. */
export const UNKNOWN = Number.NEGATIVE_INFINITY;

/** One requested class. */
interface Term {
  readonly column: Float64Array;
  readonly amount: number;
  readonly weight: number;
}

/**
 * For one shape of request, the least that each host could cost, from the table's numbers alone. An estimate is never
 * above the host's true cost, and for most hosts it is that very cost, so the rules need only confirm the first.
 */
export class Estimates {
  readonly #table: HostTable;
  readonly #tournament: Tournament;
  /** What the steady rules charge; NaN until a host first comes to the top. */
  readonly #steadyPrices: Float64Array;
  #position = 0;
  #policy: unknown;
  /** Undefined when nothing can be estimated. */
  #terms: Term[] | undefined;
  #weights = 0;
  #strategyWeight = 0;
  #step = 0;
  #spreads = false;

  constructor(table: HostTable) {
    this.#table = table;
    this.#tournament = new Tournament(table);
    this.#steadyPrices = new Float64Array(table.size);
  }

  /** Estimates the slots that have changed since the last call, which it gives. */
  catchUp(inquiry: Inquiry): Int32Array {
    const table = this.#table;
    if (this.#policy !== inquiry.fleet.policy) this.#prepare(inquiry);
    const slots = table.changesSince(this.#position);
    const isMost = slots.length > table.size / 4;
    for (let index = 0; index < slots.length; index++) {
      const slot = slots[index] as number;
      if ((table.regrownAt[slot] as number) > this.#position) this.#steadyPrices[slot] = Number.NaN;
      if (isMost) this.#tournament.put(slot, this.#estimate(slot));
      else this.#tournament.set(slot, this.#estimate(slot));
    }
    if (isMost) this.#tournament.playAll();
    this.#position = table.position;
    return slots;
  }

  /** Takes out the next slot that may beat the rival, until it changes or is put back. -1 when there is none. */
  takeBefore(
    rival: Pick<Offer, 'cost'> & { readonly host?: Host },
    { needs, fleet, rulebook }: Inquiry,
  ): number {
    const tournament = this.#tournament;
    for (;;) {
      const { leastKey, winner } = tournament;
      if (leastKey === OUT || leastKey > rival.cost) return -1;
      const host = this.#table.hostAt(winner) as Host;
      if (leastKey === rival.cost && rival.host && host.name > rival.host.name) return -1;
      if (leastKey === UNKNOWN || !Number.isNaN(this.#steadyPrices[winner])) {
        tournament.set(winner, OUT);
        return winner;
      }
      this.#steadyPrices[winner] = priceBy(rulebook.steady, host, needs, fleet);
      this.putBack(winner);
    }
  }

  putBack(slot: number): void {
    this.#tournament.set(slot, this.#estimate(slot));
  }

  /** A new policy gives every host a new tree, so every slot is estimated again. */
  #prepare({ needs, fleet: { policy } }: Inquiry): void {
    this.#policy = policy;
    this.#spreads = policy.strategy === 'spread';
    this.#strategyWeight = policy.costs.strategy;
    this.#step = stepUnder(policy);
    const terms = [...needs.totals].map(([resourceClass, amount]) => ({
      column: this.#table.column(resourceClass),
      amount,
      weight: policy.resourceWeights[resourceClass] ?? 1,
    }));
    this.#weights = terms.reduce((sum, { weight }) => sum + weight, 0);
    // Any pool can supply a part that asks for no amounts.
    const isPlain = policy.strategy !== 'dense' && needs.demands.every(({ amounts }) => amounts.length > 0);
    this.#terms =
      isPlain && terms.every((term): term is Term => term.column !== undefined) ? terms : undefined;
  }

  /** The arithmetic is that of the strategy's cost and of `hostOffers`, step for step, so that equal hosts tie. */
  #estimate(slot: number): number {
    const steady = this.#steadyPrices[slot] as number;
    const ofHost = (this.#table.prices[slot] as number) + (Number.isNaN(steady) ? 0 : steady);
    const terms = this.#terms;
    if (ofHost === OUT) return OUT;
    if (!terms) return UNKNOWN;
    const at = slot * STRIDE;
    let sum = 0;
    let isPooled = false;
    for (let index = 0; index < terms.length; index++) {
      const { column, amount, weight } = terms[index] as Term;
      const room = column[at + ROOM] as number;
      if (room < amount) return OUT;
      isPooled ||= Number.isNaN(room);
      sum +=
        weight *
        costOfShare(amount + (column[at + USED] as number), column[at + CAPACITY] as number, this.#spreads);
    }
    if (isPooled) return UNKNOWN;
    return (
      ofHost + roundedTo(this.#step, this.#strategyWeight * (this.#weights === 0 ? 0 : sum / this.#weights))
    );
  }
}
