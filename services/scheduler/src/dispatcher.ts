import {
  formatPosition,
  RECORD_BYTES,
  type Reason,
  type Trace,
  traceOf,
  traceOfMessage,
} from '@berth/contracts';
import { type Follower, isSettled, openBatch } from '@berth/ledger';
import type { Context } from '@berth/runtime';
import { decide } from './decide.ts';
import type { Desk } from './desk.ts';
import type { Docket } from './docket.ts';
import type { Matter } from './matter.ts';
import type { Pipeline } from './pipeline.ts';
import type { Planner } from './planner.ts';
import { FREEING } from './precedence.ts';
import { invalid, type Ruling } from './ruling.ts';
import type { Steward } from './steward/steward.ts';

const ROUND_REQUESTS = 1000;
/** A round ends early after this long, so that slow decisions don't keep the process from its heartbeats. */
const ROUND_MS = 250;

const TOO_LARGE: Reason = {
  code: 'too-large',
  message: `its claim would take more than ${RECORD_BYTES} bytes`,
};
const FAULT: Reason = {
  code: 'invalid',
  message: 'Berth failed on this request; the log of its scheduler has the cause',
};

export interface DispatcherParts {
  readonly follower: Follower;
  readonly docket: Docket;
  readonly pipeline: Pipeline;
  readonly desk: Desk;
  readonly planner: Planner;
  /** Only the scheduler that holds partition 0 has one. */
  readonly steward: Steward | undefined;
  readonly onSettled: (durationMs: number) => void;
  readonly onConflict: () => void;
}

/** Decides what is pending, a round at a time, by priority and then by arrival. */
export class Dispatcher {
  readonly #parts: DispatcherParts;
  /** The next decision depends on verdicts that are still out, and none may overtake it. */
  #stalled = false;
  /** A sitting is put off until the requests that are already in the log have been read. */
  #gathers = false;

  constructor(parts: DispatcherParts) {
    this.#parts = parts;
  }

  async run(context: Context): Promise<void> {
    const { follower, docket, pipeline, planner, steward } = this.#parts;
    const stopListening = follower.progress.listen(() => docket.changed.ring());
    try {
      for (;;) {
        context.signal.throwIfAborted();
        // A claim that came to nothing changes no entity, but the room that it was counted in is free again.
        if (pipeline.hasVerdict) steward?.wake();
        pipeline.collectVerdicts();
        this.#stalled &&= !pipeline.isEmpty;
        if (!this.#stalled) this.#decideRound(context);
        this.#gathers &&= docket.isFilling;
        const isHeldUp = this.#stalled || this.#gathers || planner.isSolving;
        const hasWork = !isHeldUp && (docket.hasDue || steward?.hasWork);
        if (pipeline.hasUnsent) await pipeline.send(context);
        else if (!pipeline.hasVerdict) await docket.changed.wait(context.signal, hasWork ? 0 : undefined);
      }
    } finally {
      stopListening();
      planner.sitting?.adjourn();
      pipeline.abandon();
    }
  }

  #decideRound(context: Context): void {
    const { docket, planner } = this.#parts;
    const deadline = context.clock.now() + ROUND_MS;
    planner.solve();
    this.#steward?.begin(docket.hasDue);
    const due = docket.takeDue();
    const stop = due.findIndex((matter, index) => {
      if (index === ROUND_REQUESTS || context.clock.now() > deadline) return true;
      if (planner.sitting?.awaitsPlan && matter.precedence !== FREEING) return true;
      // What waits arrived earlier, so at equal priority it goes first.
      this.#stalled = this.#steward?.landDownTo(matter.precedence) === false;
      if (this.#stalled || this.#convenes(due, index)) return true;
      this.#stalled = !this.#decide(matter, context);
      return this.#stalled;
    });
    if (stop >= 0) docket.putBack(due.slice(stop));
    else this.#stalled = this.#steward?.landDownTo(Number.NEGATIVE_INFINITY) === false;
    this.#steward?.doChores();
  }

  /** It must not take the room that a plan is being made for, nor see what a dry run only pretends to take. */
  get #steward(): Steward | undefined {
    const { sitting } = this.#parts.planner;
    return sitting?.awaitsPlan || sitting?.isRehearsal ? undefined : this.#parts.steward;
  }

  /** Whether this request and others are to be planned together. The plan waits for room that is being freed. */
  #convenes(due: readonly Matter[], first: number): boolean {
    const { docket, planner } = this.#parts;
    const company = planner.companyOf(due, first);
    if (!company) return false;
    this.#gathers = docket.isFilling;
    if (this.#gathers) return true;
    planner.convene(company);
    this.#stalled = company.some((matter) => this.#isInDoubt(matter));
    return true;
  }

  /** False when it must wait for verdicts. */
  #decide(matter: Matter, context: Context): boolean {
    if (this.#isSettled(matter)) {
      this.#parts.docket.settle(matter);
    } else {
      const ruling = this.#rule(matter, context);
      if (!ruling) return false;
      this.#submit(ruling, matter, context);
    }
    matter.sitting?.dismiss(matter);
    return true;
  }

  #submit({ claim, trial, priority }: Ruling, matter: Matter, context: Context): void {
    const { pipeline } = this.#parts;
    const { logger } = context;
    if (logger.isLevelEnabled('debug'))
      logger.debug({ ...traceOf(claim), ...traceOfMatter(matter), decision: claim.type }, 'decided');
    const concluded = (): void => this.#conclude(matter, context);
    if (!pipeline.add({ claim, trial, priority, concluded }))
      pipeline.add({ ...invalid(matter, TOO_LARGE), concluded });
  }

  #rule(matter: Matter, { logger }: Context): Ruling | undefined {
    try {
      return decide(matter, this.#parts.desk, this.#isInDoubt(matter));
    } catch (error) {
      logger.error({ err: error, ...traceOfMatter(matter) }, 'failed on a request');
      return invalid(matter, FAULT);
    }
  }

  /** Whether a verdict that is still out could give it room, or a better victim. */
  #isInDoubt(matter: Matter): boolean {
    const { docket, pipeline } = this.#parts;
    if (pipeline.isEmpty) return false;
    return docket.hasFreeingBefore(matter) || pipeline.castsDoubt(matter.precedence, matter.losses);
  }

  /** A claim that the ledger has passed without settling its request was rejected. */
  #conclude(matter: Matter, { clock, logger }: Context): void {
    const { docket, onSettled, onConflict } = this.#parts;
    if (this.#isSettled(matter)) {
      docket.settle(matter);
      onSettled(Math.max(0, clock.now() - matter.admittedAt));
    } else {
      matter.losses += 1;
      onConflict();
      logger.debug({ ...traceOfMatter(matter), losses: matter.losses }, 'lost its claim');
      docket.putBack([matter]);
    }
  }

  /** Once a batch is open, its boots are all that is left of it. */
  #isSettled({ source: { partition, offset, index } }: Matter): boolean {
    const window = this.#parts.follower.books.window(partition);
    return (
      isSettled(window, offset, index) || (index === undefined && openBatch(window, offset) !== undefined)
    );
  }
}

function traceOfMatter({ parsed, source }: Matter): Trace {
  const position = formatPosition({ topic: 'requests', ...source });
  return traceOfMessage(parsed.ok ? parsed.message : parsed.label, position);
}
