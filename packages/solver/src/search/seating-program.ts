import { groupBy } from '@berth/collections';
import { costOfLoad, type Draw, type Kind, type Problem, type Row } from '../model/problem.ts';
import type { Host, Seat } from './assignment.ts';
import { writeGroup } from './group-rows.ts';
import { Program, type Term } from './program.ts';

/** How many straight pieces all of the curves of `spread` may have together, and the most and fewest for one. */
const PIECES = 4000;
const MOST_PIECES = 200;
const FEWEST_PIECES = 3;

/** An integer column: how many instances take this seat. */
export interface Choice extends Seat {
  readonly column: number;
}

/** An integer for each kind, candidate host and option, and one for how many of a kind's jobs are admitted. */
export class SeatingProgram {
  readonly program = new Program();
  readonly choices: readonly Choice[];
  readonly admissions = new Map<Kind, number>();
  /** False when a curve had to be drawn coarsely, so that the program's bound is not quite one. */
  isExact = true;
  readonly #pieces: number;

  constructor(problem: Problem, candidates: readonly Seat[]) {
    const { program } = this;
    this.choices = candidates.map(({ kind, host, option }) => {
      const most = Math.min(kind.jobs * kind.count, copiesIn(host.site.rows, option.own));
      const column = program.integer(most, (host.site.costs[kind.index] as number) + option.cost);
      return { kind, host, option, column };
    });
    const byHost = groupBy(this.choices, ({ host }) => host);
    const curves = [...byHost.keys()].flatMap(({ site }) => site.rows).filter(({ bend }) => bend > 0).length;
    this.#pieces = Math.max(FEWEST_PIECES, Math.min(MOST_PIECES, Math.floor(PIECES / (curves + 1))));
    for (const [kind, choices] of groupBy(this.choices, ({ kind }) => kind))
      this.#writeAllOrNone(kind, choices);
    for (const [host, choices] of byHost) this.#writeHost(host, choices);
    this.#writeRows(problem.pools, this.choices, 'pooled', undefined);
    this.#writeGroups();
  }

  #writeAllOrNone(kind: Kind, choices: readonly Choice[]): void {
    const admitted = this.program.integer(kind.jobs);
    this.admissions.set(kind, admitted);
    this.program.between(0, [...choices.map(({ column }): Term => [column, 1]), [admitted, -kind.count]], 0);
  }

  #writeHost({ site }: Host, choices: readonly Choice[]): void {
    const opened = site.openingCost > 0 ? this.program.integer(1, site.openingCost) : undefined;
    this.#writeRows(site.rows, choices, 'own', opened);
  }

  #writeRows(
    rows: readonly Row[],
    choices: readonly Choice[],
    side: 'own' | 'pooled',
    opened: number | undefined,
  ): void {
    const draws = choices.flatMap(({ option, column }) => option[side].map((draw) => ({ ...draw, column })));
    for (const [index, own] of groupBy(draws, ({ row }) => row)) {
      const row = rows[index] as Row;
      // Loads are multiples of the step, so rounding the room down to one loses nothing and tightens the relaxation.
      const step = own.reduce((divisor, { amount }) => commonDivisor(divisor, amount), 0);
      const terms = own.map(({ column, amount }): Term => [column, amount / step]);
      const reach = this.program.reachOf(terms);
      const room = Math.min(reach, Math.floor(row.room / step));
      if (opened !== undefined) this.program.atMost([...terms, [opened, -room]], 0);
      else if (row.bend > 0) this.#writeCurve(row, terms, step, room);
      else if (room < reach) this.program.atMost(terms, room);
    }
  }

  /** The load is the sum of pieces that grow dearer, so they fill in order. Together they are the room. */
  #writeCurve(row: Row, terms: readonly Term[], step: number, room: number): void {
    const width = Math.max(1, Math.ceil(room / this.#pieces));
    this.isExact &&= width === 1;
    const pieces: Term[] = [];
    for (let from = 0; from < room; from += width) {
      const to = Math.min(room, from + width);
      const rise = costOfLoad(row, to * step) - costOfLoad(row, from * step);
      pieces.push([this.program.real(1, rise), from - to]);
    }
    this.program.atMost([...terms, ...pieces], 0);
  }

  #writeGroups(): void {
    const joiners = this.choices.flatMap(({ kind, host, column }) =>
      kind.members.map(({ group, partition }) => ({ group, kind, column, partition, host: host.index })),
    );
    for (const [group, own] of groupBy(joiners, ({ group }) => group)) {
      const members = [...new Set(own.map(({ kind }) => kind))].reduce(
        (sum, kind) => sum + kind.jobs * kind.count,
        0,
      );
      writeGroup(this.program, group, own, members);
    }
  }
}

/** How many times the draws fit into the rows. */
export function copiesIn(rows: readonly Row[], draws: readonly Draw[]): number {
  let copies = Number.POSITIVE_INFINITY;
  for (const { row, amount } of draws)
    copies = Math.min(copies, Math.floor((rows[row] as Row).room / amount));
  return copies;
}

function commonDivisor(a: number, b: number): number {
  return b === 0 ? a : commonDivisor(b, a % b);
}
