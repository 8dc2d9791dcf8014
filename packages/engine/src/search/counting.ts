import type { Demand } from '@berth/fleet';
import { amountOf } from '../demands.ts';
import { type Board, type Run, type Seat, sum, unitsLeft } from './board.ts';

/** Proves by counting, without trying any assignment, that what is left can't fit: 17 devices out of 16, say. */
export class Counting {
  readonly #board: Board;
  /** For each demand, those that can go only where it can; and of those, the ones that draw at least as much. */
  readonly #narrower = new Map<Demand, Set<Demand>>();
  readonly #heavier = new Map<Demand, Set<Demand>>();

  constructor(board: Board) {
    this.#board = board;
    const { demands } = board.needs;
    for (const demand of demands) {
      const narrower = demands.filter(({ index }) =>
        board.seats.every(({ eligible }) => eligible[demand.index] || !eligible[index]),
      );
      const heavier = narrower.filter((other) =>
        demand.amounts.every(([resourceClass, amount]) => amountOf(other, resourceClass) >= amount),
      );
      this.#narrower.set(demand, new Set(narrower));
      this.#heavier.set(demand, new Set(heavier));
    }
  }

  /** `runs` are the unfinished ones, in order. */
  rulesOut(runs: readonly Run[]): boolean {
    const board = this.#board;
    const isolated = runs.filter(({ demand }) => board.isolates(demand));
    const among = (demands: Set<Demand> | undefined, all: readonly Run[]): Run[] =>
      all.filter(({ demand }) => demands?.has(demand));
    const firstOfEach = runs.slice(0, board.needs.demands.length);
    return (
      [...board.needs.totals.keys()].some((resourceClass) => this.#lacksAmount(resourceClass, runs)) ||
      this.#lacksSeats(isolated) ||
      firstOfEach.some(
        (run) =>
          board.seats.filter((seat) => board.canTake(seat, run)).length < unitsLeft([run]) ||
          this.#lacksSlots(run.demand, among(this.#heavier.get(run.demand), runs)) ||
          this.#lacksSeats(among(this.#narrower.get(run.demand), isolated)),
      )
    );
  }

  #lacksAmount(resourceClass: string, runs: readonly Run[]): boolean {
    const wanted = sum(runs, (run) => unitsLeft([run]) * amountOf(run.demand, resourceClass));
    return wanted > sum(this.#board.seats, ({ room }) => Math.max(0, room.get(resourceClass) ?? 0));
  }

  /** Each of these runs takes at least the demand's amounts, and at most one unit from any provider. */
  #lacksSlots({ index, amounts }: Demand, runs: readonly Run[]): boolean {
    const slotsIn = ({ eligible, room }: Seat): number => {
      const fitting = amounts.map(([resourceClass, amount]) =>
        Math.floor((room.get(resourceClass) ?? 0) / amount),
      );
      return eligible[index] ? Math.max(0, Math.min(runs.length, ...fitting)) : 0;
    };
    return unitsLeft(runs) > sum(this.#board.seats, slotsIn);
  }

  /** Under `isolate`, each unit of an instance's parts needs a provider to itself. */
  #lacksSeats(isolated: readonly Run[]): boolean {
    const runs = isolated.filter(({ copy }) => copy === isolated[0]?.copy);
    const usable = this.#board.seats.filter((seat) => runs.some((run) => this.#board.canTake(seat, run)));
    return unitsLeft(runs) > usable.length;
  }
}
