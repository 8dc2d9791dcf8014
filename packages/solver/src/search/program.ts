import type { Highs, Model, ModelData } from 'highs';
import { now } from '../time.ts';

export type Term = readonly [column: number, factor: number];

/** HiGHS refuses huge factors, and loses precision long before. */
const LARGEST_FACTOR = 1e6;

/** A mixed-integer program, written row by row. Every column starts at 0. */
export class Program {
  readonly costs: number[] = [];
  readonly #uppers: number[] = [];
  readonly #integrality: Array<0 | 1> = [];
  readonly #rowLowers: number[] = [];
  readonly #rowUppers: number[] = [];
  readonly #starts = [0];
  readonly #columns: number[] = [];
  readonly #factors: number[] = [];

  integer(upper: number, cost = 0): number {
    return this.#column(upper, cost, 1);
  }

  real(upper: number, cost = 0): number {
    return this.#column(upper, cost, 0);
  }

  charge(terms: readonly Term[], cost: number): void {
    for (const [column, factor] of terms) this.costs[column] = (this.costs[column] ?? 0) + factor * cost;
  }

  /** The most that a sum with positive factors can come to. */
  reachOf(terms: readonly Term[]): number {
    return terms.reduce((sum, [column, factor]) => sum + factor * (this.#uppers[column] ?? 0), 0);
  }

  atMost(terms: readonly Term[], upper: number): number {
    return this.between(Number.NEGATIVE_INFINITY, terms, upper);
  }

  between(lower: number, terms: readonly Term[], upper: number): number {
    const scale = terms.reduce((most, [, factor]) => Math.max(most, Math.abs(factor) / LARGEST_FACTOR), 1);
    for (const [column, factor] of terms) {
      this.#columns.push(column);
      this.#factors.push(factor / scale);
    }
    this.#starts.push(this.#columns.length);
    this.#rowLowers.push(lower / scale);
    return this.#rowUppers.push(upper / scale) - 1;
  }

  get data(): ModelData {
    const size = { numCols: this.costs.length, numRows: this.#rowUppers.length };
    return {
      ...size,
      colCost: this.costs,
      colLower: this.costs.map(() => 0),
      colUpper: this.#uppers,
      rowLower: this.#rowLowers,
      rowUpper: this.#rowUppers,
      integrality: this.#integrality,
      matrix: { ...size, format: 'csr', starts: this.#starts, indices: this.#columns, values: this.#factors },
    };
  }

  #column(upper: number, cost: number, integrality: 0 | 1): number {
    this.#uppers.push(upper);
    this.#integrality.push(integrality);
    return this.costs.push(cost) - 1;
  }
}

/** Solves until the deadline at most, and says whether the answer is optimal. */
export function runUntil(highs: Highs, model: Model, deadline: number): boolean {
  model.zeroAllClocks();
  model.options.set('time_limit', Math.max(deadline - now(), 1) / 1000);
  return model.run().modelStatus === highs.constants.modelStatus.optimal;
}
