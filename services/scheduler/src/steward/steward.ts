import type { Books } from '@berth/ledger';
import type { Bell, Context } from '@berth/runtime';
import type { Desk } from '../desk.ts';
import type { Pipeline } from '../pipeline.ts';
import { presumesLack } from '../ruling.ts';
import { Departures } from './departures.ts';
import type { Proposition } from './duty.ts';
import { Flights } from './flights.ts';
import { landings } from './landings.ts';
import { Line } from './line.ts';
import { obstacles } from './obstacles.ts';
import { Lapses, reservations } from './reservations.ts';
import { Shift } from './shift.ts';

export interface StewardParts {
  readonly books: Books;
  readonly desk: Desk;
  readonly pipeline: Pipeline;
  /** Rung when there is something new to do. */
  readonly bell: Bell;
}

/**
 * Does what no request asks for: places what waits, holds room for what has waited long, drains and sheds. It goes
 * by the state of the cell and not by events, and looks again after every change, so a restart forgets nothing.
 */
export class Steward {
  readonly #parts: StewardParts;
  readonly #context: Context;
  readonly #flights: Flights;
  readonly #lines: readonly Line[];
  readonly #landings: Shift;
  readonly #chores: readonly Shift[];

  /** It watches the books until the context's signal aborts. */
  constructor(parts: StewardParts, context: Context) {
    const { books, desk, bell } = parts;
    const { fleet } = books;
    this.#parts = parts;
    this.#context = context;
    const flights = new Flights(books, context, ({ workload }) => {
      this.#notice(workload);
      bell.ring();
    });
    const landing = new Line(fleet, landings(desk, flights));
    const reserving = new Line(fleet, reservations(desk, flights));
    const explaining = new Line(fleet, obstacles(desk, flights));
    const chores = [new Departures(desk, flights), new Lapses(fleet, flights), reserving, explaining];
    this.#flights = flights;
    this.#lines = [landing, reserving, explaining];
    this.#landings = new Shift(landing, context);
    this.#chores = chores.map((duty) => new Shift(duty, context));
    for (const { entity } of fleet.workloads()) this.#notice(entity.workload);
    books.watch(
      (entity) =>
        this.#notice(entity.type === 'wait' || entity.type === 'workload' ? entity.workload : undefined),
      context.signal,
    );
  }

  get hasWork(): boolean {
    return !this.#flights.full && (this.#landings.hasWork || this.#chores.some(({ hasWork }) => hasWork));
  }

  wake(): void {
    this.#landings.wake();
    for (const shift of this.#chores) shift.wake();
  }

  /** Starts a round. */
  begin(isBusy: boolean): void {
    this.#landings.begin(isBusy);
    for (const shift of this.#chores) shift.begin(isBusy);
  }

  /** Places what waits at this priority or above. False when that, or a request of the priority, must wait for verdicts. */
  landDownTo(priority: number): boolean {
    return this.#work(this.#landings, priority) && !this.#isBehindVictims(priority);
  }

  doChores(): void {
    for (const shift of this.#chores) this.#work(shift, Number.NEGATIVE_INFINITY);
  }

  #work(shift: Shift, priority: number): boolean {
    while (!this.#flights.full) {
      const propositions = shift.step(priority);
      if (!propositions) break;
      if (!propositions.every((proposition) => this.#send(proposition))) return false;
    }
    return true;
  }

  #send(proposition: Proposition): boolean {
    const { pipeline } = this.#parts;
    const { claim, trial, subject, priority = Number.NEGATIVE_INFINITY } = proposition;
    const isInDoubt = presumesLack(claim) && pipeline.castsDoubt(priority, this.#flights.lossesOf(subject));
    if (isInDoubt || (claim.type === 'landing' && this.#isBehindVictims(priority))) {
      trial?.undo();
      this.#notice(subject.workload);
      return false;
    }
    const concluded = this.#flights.open(proposition);
    if (!pipeline.add({ ...proposition, concluded })) {
      this.#context.logger.error({ workload: subject.workload }, 'a claim is too large to send');
      concluded();
    }
    return true;
  }

  #isBehindVictims(priority: number): boolean {
    return Number.isFinite(priority) && this.#parts.pipeline.evictsFrom(priority);
  }

  #notice(workload: string | undefined): void {
    if (workload !== undefined) for (const line of this.#lines) line.notice(workload);
    this.wake();
  }
}
