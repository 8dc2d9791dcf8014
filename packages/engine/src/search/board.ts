import { canSupply, covers, type Demand, drawLimit, type Needs, type Provider, roomIn } from '@berth/fleet';
import { amountOf } from '../demands.ts';

/** The units of one demand, for one instance, that are to come from the providers being searched. */
export interface Run {
  readonly demand: Demand;
  /** Which instance, when several are fitted together. */
  readonly copy: number;
  readonly units: number;
  readonly picked: Seat[];
  /** Providers that were tried for it and failed. Not trying them for its later units avoids permuting. */
  readonly passedOver: Set<Seat>;
}

/** A provider's state during a search. */
export interface Seat {
  readonly provider: Provider;
  /** By demand. */
  readonly eligible: readonly boolean[];
  readonly room: Map<string, number>;
  /** The runs that it supplies. */
  readonly runs: Run[];
}

/** A partial assignment of demands to providers: what may be picked next, and what is the same as what. */
export class Board {
  readonly needs: Needs;
  readonly seats: readonly Seat[];

  constructor(providers: readonly Provider[], needs: Needs, asIfEmpty: boolean) {
    this.needs = needs;
    const classes = [...needs.totals.keys()];
    this.seats = providers.map((provider) => ({
      provider,
      eligible: needs.demands.map((demand) => canSupply(provider, demand)),
      room: new Map(
        classes.map((resourceClass) => [resourceClass, roomIn(provider, resourceClass, needs, asIfEmpty)]),
      ),
      runs: [],
    }));
  }

  canTake(seat: Seat, run: Run): boolean {
    const { demand, copy } = run;
    if (!seat.eligible[demand.index] || run.passedOver.has(seat) || seat.runs.includes(run)) return false;
    if (this.isolates(demand) && this.isIsolated(seat, copy)) return false;
    return demand.amounts.every(
      ([resourceClass, amount]) => amount <= this.#allowance(seat, resourceClass, copy),
    );
  }

  take(seat: Seat, run: Run): void {
    seat.runs.push(run);
    run.picked.push(seat);
    this.#draw(seat, run, 1);
  }

  /** Undoes the last `take`. */
  giveBack(seat: Seat, run: Run): void {
    seat.runs.pop();
    run.picked.pop();
    this.#draw(seat, run, -1);
  }

  isolates(demand: Demand): boolean {
    return this.needs.definition.isolate === true && demand.part !== undefined;
  }

  isIsolated(seat: Seat, copy: number): boolean {
    return seat.runs.some((run) => run.copy === copy && this.isolates(run.demand));
  }

  /** Whether the runs of one `sameSubtree` list have, or can still get, a provider above all the others. */
  canAnchor(members: readonly Run[]): boolean {
    const picked = members.flatMap((run) => run.picked);
    const open = members.filter((run) => run.picked.length < run.units);
    const tops = this.seats.filter((top) => picked.every(({ provider }) => covers(top.provider, provider)));
    return tops.some(
      (top) =>
        (picked.includes(top) || open.some((run) => this.canTake(top, run))) && this.#hasRoomBelow(top, open),
    );
  }

  /** All that matters about a seat for the rest of the search. `subtrees` are the lists that are still open. */
  describe(seat: Seat, run: Run, subtrees: ReadonlyArray<readonly Run[]>): string {
    const { provider, eligible, room, runs } = seat;
    const amounts = [...room].map(([resourceClass, left]) => [
      left,
      this.#allowance(seat, resourceClass, run.copy),
      drawLimit(provider, resourceClass),
    ]);
    const marks = [
      ...eligible,
      this.canTake(seat, run),
      this.isIsolated(seat, run.copy),
      ...subtrees.map((members) => members.some((member) => runs.includes(member))),
    ];
    return `${amounts}/${marks.map(Number).join('')}`;
  }

  /** The same text for any two boards that differ only by swapping identical providers or subtrees. */
  canonical(run: Run, subtrees: ReadonlyArray<readonly Run[]>): string {
    const keepsShape = this.needs.subtrees.length > 0;
    const below = new Map<Provider | undefined, string[]>();
    for (const seat of this.seats.toReversed()) {
      const parent = keepsShape ? seat.provider.parent : undefined;
      const text = `${this.describe(seat, run, subtrees)}(${below.get(seat.provider)?.sort() ?? ''})`;
      (below.get(parent) ?? below.set(parent, []).get(parent))?.push(text);
    }
    return String(below.get(undefined)?.sort());
  }

  /** By counting: for each run alone, and for all of them together. */
  #hasRoomBelow(top: Seat, runs: readonly Run[]): boolean {
    const takers = (some: readonly Run[]): Seat[] =>
      this.seats.filter(
        (seat) => covers(top.provider, seat.provider) && some.some((run) => this.canTake(seat, run)),
      );
    if (runs.some((run) => takers([run]).length < unitsLeft([run]))) return false;
    if (runs.length < 2) return true;
    return [...this.needs.totals.keys()].every((resourceClass) => {
      const drawing = runs.filter(({ demand }) => amountOf(demand, resourceClass) > 0);
      const seats = takers(drawing);
      const wanted = sum(drawing, (run) => unitsLeft([run]) * amountOf(run.demand, resourceClass));
      return (
        wanted <= sum(seats, ({ room }) => Math.max(0, room.get(resourceClass) ?? 0)) &&
        (!this.needs.definition.isolate || unitsLeft(drawing) <= seats.length)
      );
    });
  }

  #allowance({ provider, room, runs }: Seat, resourceClass: string, copy: number): number {
    let limit = drawLimit(provider, resourceClass);
    for (const run of runs) if (run.copy === copy) limit -= amountOf(run.demand, resourceClass);
    return Math.min(limit, room.get(resourceClass) ?? 0);
  }

  #draw({ room }: Seat, { demand }: Run, step: 1 | -1): void {
    for (const [resourceClass, amount] of demand.amounts) {
      room.set(resourceClass, (room.get(resourceClass) ?? 0) - amount * step);
    }
  }
}

export function unitsLeft(runs: readonly Run[]): number {
  return sum(runs, ({ units, picked }) => units - picked.length);
}

export function sum<Item>(items: readonly Item[], measure: (item: Item) => number): number {
  return items.reduce((total, item) => total + measure(item), 0);
}
