import { groupBy, sumOf } from '@berth/base';
import type { ModelHost, ModelPlacement } from './assignment.ts';
import { addGroupConstraints } from './group-rules.ts';
import { MipBuilder, type Term } from './mip-builder.ts';
import { type CapacityRow, costOfUsage, instancesOf, type JobClass, type Problem, type RowUsage } from './problem.ts';

/** The `spread` cost curves are linearized piecewise. They share a total number of segments, within limits for each. */
const TOTAL_SEGMENTS = 4000;
const MAX_SEGMENTS = 200;
const MIN_SEGMENTS = 3;

/** An integer column: the number of instances with this placement. */
export interface PlacementColumn extends ModelPlacement {
  readonly column: number;
}

/** The assignment MIP: an integer per job class, host and option, and one per job class for its placed jobs. */
export class MipFormulation {
  readonly program = new MipBuilder();
  readonly columns: readonly PlacementColumn[];
  /** The column that counts each job class's placed jobs. */
  readonly placedJobColumns = new Map<JobClass, number>();
  /** False if a cost curve was approximated, in which case the MIP's bound is not a valid lower bound. */
  isExact = true;
  readonly #segments: number;

  constructor(problem: Problem, candidates: readonly ModelPlacement[]) {
    const { program } = this;
    this.columns = candidates.map(({ jobClass, host, option }) => {
      const max = Math.min(instancesOf(jobClass), copiesIn(host.hostClass.rows, option.own));
      const column = program.addInteger(max, (host.hostClass.costs[jobClass.index] as number) + option.cost);
      return { jobClass, host, option, column };
    });
    const byHost = groupBy(this.columns, ({ host }) => host);
    const curves = [...byHost.keys()]
      .flatMap(({ hostClass }) => hostClass.rows)
      .filter(({ quadratic }) => quadratic > 0).length;
    this.#segments = Math.max(MIN_SEGMENTS, Math.min(MAX_SEGMENTS, Math.floor(TOTAL_SEGMENTS / (curves + 1))));
    for (const [jobClass, columns] of groupBy(this.columns, ({ jobClass }) => jobClass))
      this.#addAllOrNone(jobClass, columns);
    for (const [host, columns] of byHost) this.#addHost(host, columns);
    this.#addCapacityRows(problem.pools, this.columns, 'pooled', undefined);
    this.#addGroups();
  }

  #addAllOrNone(jobClass: JobClass, columns: readonly PlacementColumn[]): void {
    const placedJobs = this.program.addInteger(jobClass.jobCount);
    this.placedJobColumns.set(jobClass, placedJobs);
    this.program.addRange(
      0,
      [...columns.map(({ column }): Term => [column, 1]), [placedJobs, -jobClass.instancesPerJob]],
      0,
    );
  }

  #addHost({ hostClass }: ModelHost, columns: readonly PlacementColumn[]): void {
    const opened = hostClass.openingCost > 0 ? this.program.addInteger(1, hostClass.openingCost) : undefined;
    this.#addCapacityRows(hostClass.rows, columns, 'own', opened);
  }

  #addCapacityRows(
    rows: readonly CapacityRow[],
    columns: readonly PlacementColumn[],
    side: 'own' | 'pooled',
    opened: number | undefined,
  ): void {
    const usages = columns.flatMap(({ option, column }) => option[side].map((usage) => ({ ...usage, column })));
    for (const [index, own] of groupBy(usages, ({ row }) => row)) {
      const row = rows[index] as CapacityRow;
      // Usage is a multiple of `step`, so rounding the capacity down to one is exact and tightens the relaxation.
      const step = own.reduce((divisor, { amount }) => gcd(divisor, amount), 0);
      const terms = own.map(({ column, amount }): Term => [column, amount / step]);
      const upperBound = this.program.upperBoundOf(terms);
      const free = Math.min(upperBound, Math.floor(row.free / step));
      if (opened !== undefined) this.program.addUpperBound([...terms, [opened, -free]], 0);
      else if (row.quadratic > 0) this.#addCurve(row, terms, step, free);
      else if (free < upperBound) this.program.addUpperBound(terms, free);
    }
  }

  /** The curve is convex, so its segments fill in order without binaries. Their widths add up to the free capacity. */
  #addCurve(row: CapacityRow, terms: readonly Term[], step: number, free: number): void {
    const width = Math.max(1, Math.ceil(free / this.#segments));
    this.isExact &&= width === 1;
    const segments: Term[] = [];
    for (let from = 0; from < free; from += width) {
      const to = Math.min(free, from + width);
      const rise = costOfUsage(row, to * step) - costOfUsage(row, from * step);
      segments.push([this.program.addContinuous(1, rise), from - to]);
    }
    this.program.addUpperBound([...terms, ...segments], 0);
  }

  #addGroups(): void {
    const memberColumns = this.columns.flatMap(({ jobClass, host, column }) =>
      jobClass.groups.map(({ group, partition }) => ({ group, jobClass, column, partition, host: host.index })),
    );
    for (const [group, own] of groupBy(memberColumns, ({ group }) => group)) {
      const members = sumOf(new Set(own.map(({ jobClass }) => jobClass)), instancesOf);
      addGroupConstraints(this.program, group, own, members);
    }
  }
}

/** How many copies of `usages` fit into the rows. */
export function copiesIn(rows: readonly CapacityRow[], usages: readonly RowUsage[]): number {
  let copies = Number.POSITIVE_INFINITY;
  for (const { row, amount } of usages) copies = Math.min(copies, Math.floor((rows[row] as CapacityRow).free / amount));
  return copies;
}

function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}
