import { groupBy } from '@berth/collections';
import type { Highs, Model } from 'highs';
import { now, partWayTo } from '../time.ts';
import type { Seat } from './assignment.ts';
import { candidatesOf } from './candidates.ts';
import { CLOSE_ENOUGH, type Contest } from './contest.ts';
import { runUntil, type Term } from './program.ts';
import { SeatingProgram } from './seating-program.ts';

/** With more integer columns than this, HiGHS gets nowhere in the time. */
const COLUMNS_PER_MS = 3;
const FEWEST_COLUMNS = 200;
const MOST_COLUMNS = 50_000;

function affordableColumns(deadline: number): number {
  return Math.min(MOST_COLUMNS, Math.max(FEWEST_COLUMNS, (deadline - now()) * COLUMNS_PER_MS));
}

/** Whether the integer program could offer each instance a few hosts. */
export function canSeatExactly({ best, kinds }: Contest, deadline: number): boolean {
  return 4 * Math.max(best.length, kinds.length) <= affordableColumns(deadline);
}

/** Solves the integer program: first for the most jobs of each priority in turn, and then for the least cost. */
export function seatExactly(contest: Contest, highs: Highs, deadline: number): void {
  const { seats, areAll } = candidatesOf(contest, affordableColumns(deadline));
  const seating = new SeatingProgram(contest.problem, seats);
  const tiers = [...groupBy(seating.admissions, ([{ tier }]) => tier)].map(([tier, admissions]) => {
    const terms = admissions.map(([, column]): Term => [column, 1]);
    const jobs = seating.program.reachOf(terms);
    return { tier, terms, jobs, row: seating.program.atMost(terms, jobs) };
  });
  highs.withModel(seating.program.data, (model) => {
    model.options.set({ output_flag: false, mip_rel_gap: 0, mip_abs_gap: CLOSE_ENOUGH / 2 });
    const stage = new Stage(contest, seating, highs, model);
    let isProven = areAll;
    for (const { tier, terms, jobs, row } of tiers) {
      if ((contest.score.admitted[tier] ?? 0) < jobs)
        isProven = stage.maximise(terms, partWayTo(deadline, 0.6)) && isProven;
      model.changeRowBounds(row, contest.score.admitted[tier] ?? 0, jobs);
    }
    const cost = stage.minimiseCost(deadline);
    if (isProven) contest.prove({ admitted: contest.score.admitted, cost: seating.isExact ? cost : 0 });
  });
}

/** One objective after another on the same model, each starting from the best plan so far. */
class Stage {
  readonly #contest: Contest;
  readonly #seating: SeatingProgram;
  readonly #highs: Highs;
  readonly #model: Model;

  constructor(contest: Contest, seating: SeatingProgram, highs: Highs, model: Model) {
    this.#contest = contest;
    this.#seating = seating;
    this.#highs = highs;
    this.#model = model;
  }

  /** Says whether it proved the maximum. */
  maximise(terms: readonly Term[], deadline: number): boolean {
    const costs = this.#seating.program.costs.map(() => 0);
    for (const [column, factor] of terms) costs[column] = -factor;
    return now() < deadline && this.#solve(costs, deadline);
  }

  /** Gives a lower bound. */
  minimiseCost(deadline: number): number {
    if (now() > deadline) return 0;
    this.#solve(this.#seating.program.costs, deadline);
    const bound = Number(this.#model.info.get('mip_dual_bound'));
    return Number.isFinite(bound) ? Math.max(0, bound) : 0;
  }

  #solve(costs: readonly number[], deadline: number): boolean {
    const model = this.#model;
    model.changeColsCost({ kind: 'range', from: 0, to: costs.length - 1 }, costs);
    this.#startFromBest();
    const isOptimal = runUntil(this.#highs, model, deadline);
    if (model.info.get('primal_solution_status') !== this.#highs.constants.solutionStatus.feasible)
      return false;
    const { colValue } = model.getSolution();
    this.#contest.enter(
      this.#seating.choices.flatMap(({ kind, host, option, column }) =>
        Array.from({ length: Math.round(colValue[column] ?? 0) }, () => ({ kind, host, option })),
      ),
    );
    return isOptimal;
  }

  /** HiGHS works out the other columns from the seats. */
  #startFromBest(): void {
    const keyOf = ({ kind, host, option }: Seat): string => `${kind.index} ${host.index} ${option.index}`;
    const taken = groupBy(this.#contest.best, keyOf);
    const { choices } = this.#seating;
    this.#model.setSolution({
      indices: choices.map(({ column }) => column),
      values: choices.map((choice) => taken.get(keyOf(choice))?.length ?? 0),
    });
  }
}
