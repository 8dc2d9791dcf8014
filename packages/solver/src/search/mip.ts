// The exact method, for small problems: a mixed-integer program (MIP) over a limited set of candidate placements.
import { groupBy, sumOf } from '@berth/base';
import type { Highs, Model } from 'highs';
import { now, partWayTo } from '../time/deadline.ts';
import type { ModelHost, ModelPlacement } from './assignment.ts';
import { runUntil, type Term } from './mip-builder.ts';
import { copiesIn, MipFormulation, type PlacementColumn } from './mip-formulation.ts';
import { instancesOf, type JobClass } from './problem.ts';
import { OPTIMALITY_TOLERANCE, type SearchContext } from './search-context.ts';

/** With more integer columns than this, HiGHS makes no progress in the available time. */
const COLUMNS_PER_MS = 3;
const MIN_COLUMNS = 200;
const MAX_COLUMNS = 50_000;

function affordableColumns(deadline: number): number {
  return Math.min(MAX_COLUMNS, Math.max(MIN_COLUMNS, (deadline - now()) * COLUMNS_PER_MS));
}

/** Whether the MIP can afford a few candidate hosts for each instance. */
export function isSmallEnoughForMip({ best, jobClasses }: SearchContext, deadline: number): boolean {
  return 4 * Math.max(best.length, jobClasses.length) <= affordableColumns(deadline);
}

/** Solves the MIP lexicographically: it maximizes the placed jobs at each priority in turn, then minimizes cost. */
export function solveMip(context: SearchContext, highs: Highs, deadline: number): void {
  const { placements, isComplete } = selectCandidates(context, affordableColumns(deadline));
  const formulation = new MipFormulation(context.problem, placements);
  const tiers = [...groupBy(formulation.placedJobColumns, ([{ tier }]) => tier)].map(([tier, placedJobColumns]) => {
    const terms = placedJobColumns.map(([, column]): Term => [column, 1]);
    const jobs = formulation.program.upperBoundOf(terms);
    return { tier, terms, jobs, row: formulation.program.addUpperBound(terms, jobs) };
  });
  highs.withModel(formulation.program.data, (model) => {
    model.options.set({ output_flag: false, mip_rel_gap: 0, mip_abs_gap: OPTIMALITY_TOLERANCE / 2 });
    const { columns, program } = formulation;

    /** Minimizes one objective and submits the plan. Returns whether it is proven optimal. */
    function minimize(costs: readonly number[], until: number): boolean {
      model.changeColsCost({ kind: 'range', from: 0, to: costs.length - 1 }, costs);
      warmStart(model, columns, context.best);
      const isOptimal = runUntil(highs, model, until);
      if (model.info.get('primal_solution_status') !== highs.constants.solutionStatus.feasible) return false;
      context.submit(placementsIn(model, columns));
      return isOptimal;
    }

    let isProven = isComplete;
    for (const { tier, terms, jobs, row } of tiers) {
      if ((context.quality.placedJobs[tier] ?? 0) < jobs) {
        const costs = program.costs.map(() => 0);
        for (const [column, coefficient] of terms) costs[column] = -coefficient;
        isProven = now() < deadline && minimize(costs, partWayTo(deadline, 0.6)) && isProven;
      }
      model.changeRowBounds(row, context.quality.placedJobs[tier] ?? 0, jobs);
    }
    let cost = 0;
    if (now() <= deadline) {
      minimize(program.costs, deadline);
      const bound = Number(model.info.get('mip_dual_bound'));
      if (formulation.isExact && Number.isFinite(bound)) cost = Math.max(0, bound);
    }
    if (isProven) context.tightenBound({ placedJobs: context.quality.placedJobs, cost });
  });
}

/** Starts from the incumbent. It sets only the placement columns, and HiGHS derives the others. */
function warmStart(model: Model, columns: readonly PlacementColumn[], best: readonly ModelPlacement[]): void {
  const keyOf = ({ jobClass, host, option }: ModelPlacement): string =>
    `${jobClass.index} ${host.index} ${option.index}`;
  const taken = groupBy(best, keyOf);
  model.setSolution({
    indices: columns.map(({ column }) => column),
    values: columns.map((column) => taken.get(keyOf(column))?.length ?? 0),
  });
}

function placementsIn(model: Model, columns: readonly PlacementColumn[]): ModelPlacement[] {
  const { colValue } = model.getSolution();
  return columns.flatMap(({ jobClass, host, option, column }) =>
    Array.from({ length: Math.round(colValue[column] ?? 0) }, () => ({ jobClass, host, option })),
  );
}

interface CandidateSet {
  readonly placements: readonly ModelPlacement[];
  /** Whether the candidates are certain to contain an optimal plan. */
  readonly isComplete: boolean;
}

/** Selects about `max` placements as MIP columns: each job class's hosts in the best plan, then its cheapest hosts. */
function selectCandidates(context: SearchContext, max: number): CandidateSet {
  const { jobClasses, best } = context;
  const share = Math.max(1, (max - best.length) / jobClasses.length);
  const byJobClass = groupBy(best, ({ jobClass }) => jobClass);
  const placements: ModelPlacement[] = [];
  const worthTrying = hostsWorthTrying(context);
  let isComplete = true;
  for (const jobClass of jobClasses) {
    const hosts = new Set(byJobClass.get(jobClass)?.map(({ host }) => host));
    const own = [...hosts].flatMap((host) => placementsOn(host, jobClass));
    const limit = own.length + share;
    for (const host of worthTrying(jobClass)) {
      if (hosts.has(host)) continue;
      if (own.length >= limit) {
        isComplete = false;
        break;
      }
      own.push(...placementsOn(host, jobClass));
    }
    for (const placement of own) placements.push(placement);
  }
  return { placements, isComplete };
}

/** Without groups the hosts of a class are interchangeable: keep one per instance, those in the best plan first. */
function hostsWorthTrying(context: SearchContext): (jobClass: JobClass) => Iterable<ModelHost> {
  const { jobClasses, best, problem } = context;
  const used = new Set(best.map(({ host }) => host));
  const hasGroups = jobClasses.some(({ groups }) => groups.length > 0);
  const max = hasGroups ? undefined : sumOf(jobClasses, instancesOf);
  const byHostClass = problem.hostClasses.map((hostClass) =>
    context
      .hostsOf(hostClass)
      .sort((a, b) => Number(used.has(b)) - Number(used.has(a)))
      .slice(0, max),
  );
  return function* (jobClass) {
    for (const { index } of context.hostClassesFor(jobClass)) yield* byHostClass[index] ?? [];
  };
}

function placementsOn(host: ModelHost, jobClass: JobClass): ModelPlacement[] {
  const { options, rows } = host.hostClass;
  return (options[jobClass.optionSet] ?? [])
    .filter(({ own }) => copiesIn(rows, own) > 0)
    .map((option) => ({ jobClass, host, option }));
}
