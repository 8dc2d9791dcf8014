import type { Draw, Group, Kind, Member, Option, Problem, Row, Site } from '../model/problem.ts';
import type { Score } from '../score.ts';
import { GroupTally } from './group-tally.ts';

/** Small enough only to break ties between costs. */
const ROOMINESS_WEIGHT = 1e-4;

export interface Host {
  readonly index: number;
  readonly site: Site;
  /** Where its rows start among the loads. */
  readonly offset: number;
  readonly seats: Seat[];
}

/** The place of one instance. */
export interface Seat {
  readonly kind: Kind;
  readonly host: Host;
  readonly option: Option;
}

export interface Offer extends Seat {
  readonly price: number;
}

/** Instances on hosts, with their cost kept up to date. What it prices as finite breaks no rule of the model. */
export class Assignment {
  readonly problem: Problem;
  readonly hosts: Host[] = [];
  /** By kind. */
  readonly seats: ReadonlyArray<Set<Seat>>;
  cost = 0;
  /**
   * The cost, less a little for room that is gathered on few of the hosts in use. A count of hosts is flat almost
   * everywhere; this leads a search towards emptying one.
   */
  guidedCost = 0;
  /** The pools' rows, and then each host's. */
  readonly #loads: Float64Array;
  readonly #tallies = new Map<Group, GroupTally>();
  readonly #guideWeight: number;

  constructor(problem: Problem) {
    this.problem = problem;
    this.seats = problem.kinds.map(() => new Set());
    let offset = problem.pools.length;
    let roomiest = 1;
    for (const site of problem.sites) {
      roomiest = Math.max(roomiest, roominessOf(site));
      for (let copy = 0; copy < site.hosts; copy++, offset += site.rows.length)
        this.hosts.push({ index: this.hosts.length, site, offset, seats: [] });
    }
    this.#loads = new Float64Array(offset);
    this.#guideWeight = problem.spreads ? 0 : ROOMINESS_WEIGHT / roomiest;
    for (const { group } of problem.kinds.flatMap(({ members }) => members))
      this.#tallies.set(group, new GroupTally(group));
  }

  get score(): Score {
    const admitted = new Array<number>(this.problem.tiers).fill(0);
    for (const kind of this.problem.kinds)
      admitted[kind.tier] = (admitted[kind.tier] ?? 0) + this.jobsOf(kind);
    return { admitted, cost: this.cost };
  }

  get allSeats(): Seat[] {
    return this.seats.flatMap((seats) => [...seats]);
  }

  seatsOf({ index }: Kind): Set<Seat> {
    return this.seats[index] as Set<Seat>;
  }

  jobsOf(kind: Kind): number {
    return Math.floor(this.seatsOf(kind).size / kind.count);
  }

  /** What the seat would add to the cost; infinite when it doesn't fit. */
  price(kind: Kind, host: Host, option: Option): number {
    return this.priceAlone(kind, host, option) + this.groupPrice(kind, host);
  }

  /** The same without the groups. */
  priceAlone(kind: Kind, { site, offset, seats }: Host, option: Option): number {
    const own = this.#priceDraws(option.own, site.rows, offset);
    if (own === Number.POSITIVE_INFINITY) return own;
    const fixed =
      (site.costs[kind.index] as number) + option.cost + (seats.length === 0 ? site.openingCost : 0);
    return own + fixed + this.#priceDraws(option.pooled, this.problem.pools, 0);
  }

  groupPrice({ members }: Kind, host: Host): number {
    let price = 0;
    for (const { group, partition } of members) {
      const breach = this.#tallies.get(group)?.price(host.index, partition) ?? 0;
      if (breach > 0) price += breach * group.weight;
    }
    return price;
  }

  /** The kind's best seat on the host, by guided cost. */
  offer(kind: Kind, host: Host): Offer | undefined {
    let best: Option | undefined;
    let least = Number.POSITIVE_INFINITY;
    for (const option of host.site.options[kind.form] ?? []) {
      let price = this.priceAlone(kind, host, option);
      if (price === Number.POSITIVE_INFINITY) continue;
      price += this.#guide(host, option);
      if (price >= least) continue;
      best = option;
      least = price;
    }
    const price = best ? least + this.groupPrice(kind, host) : least;
    return best && price < Number.POSITIVE_INFINITY ? { kind, host, option: best, price } : undefined;
  }

  /** An affinity of the kind that has no member anywhere yet. */
  openAffinityOf(kind: Kind): Group | undefined {
    const isOpen = ({ group }: Member): boolean =>
      group.policy === 'affinity' && this.#tallies.get(group)?.isEmpty === true;
    return this.seatsOf(kind).size === 0 ? kind.members.find(isOpen)?.group : undefined;
  }

  /** Whether the seat would take an affinity into a further domain. */
  spillsOver({ kind, host }: Seat): boolean {
    return kind.members.some(
      ({ group }) => group.policy === 'affinity' && this.#tallies.get(group)?.price(host.index, 0) !== 0,
    );
  }

  /** Adds the seat if it fits. */
  add(seat: Seat): boolean {
    const price = this.price(seat.kind, seat.host, seat.option);
    if (price === Number.POSITIVE_INFINITY) return false;
    this.cost += price;
    this.guidedCost += price + this.#guide(seat.host, seat.option);
    this.#count(seat, 1);
    seat.host.seats.push(seat);
    this.seatsOf(seat.kind).add(seat);
    return true;
  }

  remove(seat: Seat): void {
    this.#count(seat, -1);
    seat.host.seats.splice(seat.host.seats.lastIndexOf(seat), 1);
    this.seatsOf(seat.kind).delete(seat);
    const price = this.price(seat.kind, seat.host, seat.option);
    this.cost -= price;
    this.guidedCost -= price + this.#guide(seat.host, seat.option);
  }

  clear(): void {
    for (const seat of this.allSeats) this.remove(seat);
    [this.cost, this.guidedCost] = [0, 0];
  }

  #priceDraws(draws: readonly Draw[], rows: readonly Row[], offset: number): number {
    let price = 0;
    for (const { row, amount } of draws) {
      const { room, slope, bend } = rows[row] as Row;
      const load = this.#loads[offset + row] as number;
      if (load + amount > room) return Number.POSITIVE_INFINITY;
      price += amount * (slope + bend * (2 * load + amount));
    }
    return price;
  }

  #guide({ site, offset, seats }: Host, { own }: Option): number {
    if (this.#guideWeight === 0) return 0;
    let gain = seats.length === 0 && site.openingCost > 0 ? roominessOf(site) : 0;
    for (const { row, amount } of own) {
      const { room, unit } = site.rows[row] as Row;
      if (unit === Number.POSITIVE_INFINITY) continue;
      gain -= (amount * (2 * (room - (this.#loads[offset + row] as number)) - amount)) / (unit * unit);
    }
    return -this.#guideWeight * gain;
  }

  #count({ kind, host, option }: Seat, step: 1 | -1): void {
    const loads = this.#loads;
    for (const { row, amount } of option.own)
      loads[host.offset + row] = (loads[host.offset + row] as number) + step * amount;
    for (const { row, amount } of option.pooled) loads[row] = (loads[row] as number) + step * amount;
    for (const { group, partition } of kind.members)
      this.#tallies.get(group)?.count(host.index, partition, step);
  }
}

function roominessOf({ rows }: Site): number {
  let sum = 0;
  for (const { room, unit } of rows) if (unit !== Number.POSITIVE_INFINITY) sum += (room / unit) ** 2;
  return sum;
}
