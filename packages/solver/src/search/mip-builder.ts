import type { Highs, Model, ModelData } from 'highs';
import { now } from '../time/deadline.ts';

export type Term = readonly [column: number, coefficient: number];

/** HiGHS rejects huge coefficients, and loses precision well before that. */
const MAX_COEFFICIENT = 1e6;

/** Builds a mixed-integer program (MIP) row by row. Every column has a lower bound of 0. */
export class MipBuilder {
  readonly costs: number[] = [];
  readonly #uppers: number[] = [];
  readonly #integrality: Array<0 | 1> = [];
  readonly #rowLowers: number[] = [];
  readonly #rowUppers: number[] = [];
  readonly #starts = [0];
  readonly #columns: number[] = [];
  readonly #coefficients: number[] = [];

  addInteger(upper: number, cost = 0): number {
    return this.#column(upper, cost, 1);
  }

  addContinuous(upper: number, cost = 0): number {
    return this.#column(upper, cost, 0);
  }

  addCost(terms: readonly Term[], cost: number): void {
    for (const [column, coefficient] of terms) this.costs[column] = (this.costs[column] ?? 0) + coefficient * cost;
  }

  /** The maximum value of a sum with positive coefficients. */
  upperBoundOf(terms: readonly Term[]): number {
    return terms.reduce((sum, [column, coefficient]) => sum + coefficient * (this.#uppers[column] ?? 0), 0);
  }

  addUpperBound(terms: readonly Term[], upper: number): number {
    return this.addRange(Number.NEGATIVE_INFINITY, terms, upper);
  }

  addRange(lower: number, terms: readonly Term[], upper: number): number {
    const scale = terms.reduce((max, [, coefficient]) => Math.max(max, Math.abs(coefficient) / MAX_COEFFICIENT), 1);
    for (const [column, coefficient] of terms) {
      this.#columns.push(column);
      this.#coefficients.push(coefficient / scale);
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
      matrix: { ...size, format: 'csr', starts: this.#starts, indices: this.#columns, values: this.#coefficients },
    };
  }

  #column(upper: number, cost: number, integrality: 0 | 1): number {
    this.#uppers.push(upper);
    this.#integrality.push(integrality);
    return this.costs.push(cost) - 1;
  }
}

/** Runs HiGHS until the deadline at most, and returns whether the solution is optimal. */
export function runUntil(highs: Highs, model: Model, deadline: number): boolean {
  model.zeroAllClocks();
  model.options.set('time_limit', Math.max(deadline - now(), 1) / 1000);
  return model.run().modelStatus === highs.constants.modelStatus.optimal;
}
