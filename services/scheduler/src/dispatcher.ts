import { RECORD_BYTES, type Reason } from '@berth/contracts';
import { type Follower, isSettled } from '@berth/ledger';
import type { Context } from '@berth/runtime';
import { type Desk, decide, invalid } from './decide.ts';
import type { Docket, Matter } from './docket.ts';
import type { Pipeline } from './pipeline.ts';
import type { Ruling } from './ruling.ts';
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
  /** Only the scheduler that holds partition 0 has one. */
  readonly steward: Steward | undefined;
}

/** Decides what is pending, a round at a time, by priority and then by arrival. */
export class Dispatcher {
  readonly #parts: DispatcherParts;
  /** The next decision depends on verdicts that are still out, and none may overtake it. */
  #stalled = false;

  constructor(parts: DispatcherParts) {
    this.#parts = parts;
  }

  async run(context: Context): Promise<void> {
    const { follower, docket, pipeline, steward } = this.#parts;
    const stopListening = follower.progress.listen(() => docket.changed.ring());
    try {
      for (;;) {
        context.signal.throwIfAborted();
        // A claim that came to nothing changes no entity, but the room that it was counted in is free again.
        if (pipeline.hasVerdict) steward?.wake();
        pipeline.collectVerdicts();
        this.#stalled &&= !pipeline.isEmpty;
        if (!this.#stalled) this.#decideRound(context);
        const hasWork = !this.#stalled && (docket.hasDue || steward?.hasWork);
        if (pipeline.hasUnsent) await pipeline.send(context);
        else if (!pipeline.hasVerdict) await docket.changed.wait(context.signal, hasWork ? 0 : undefined);
      }
    } finally {
      stopListening();
      pipeline.abandon();
    }
  }

  #decideRound(context: Context): void {
    const { docket, steward } = this.#parts;
    const deadline = context.clock.now() + ROUND_MS;
    steward?.begin(docket.hasDue);
    const due = docket.takeDue(ROUND_REQUESTS);
    const stop = due.findIndex((matter) => {
      if (context.clock.now() > deadline) return true;
      // What waits arrived earlier, so at equal priority it goes first.
      this.#stalled = steward?.landDownTo(matter.precedence) === false || !this.#decide(matter, context);
      return this.#stalled;
    });
    if (stop >= 0) docket.putBack(due.slice(stop));
    else this.#stalled = steward?.landDownTo(Number.NEGATIVE_INFINITY) === false;
    steward?.doChores();
  }

  /** False when it must wait for verdicts. */
  #decide(matter: Matter, context: Context): boolean {
    const { docket, pipeline } = this.#parts;
    if (this.#isSettled(matter)) {
      docket.settle(matter);
      return true;
    }
    const ruling = this.#rule(matter, context);
    if (!ruling) return false;
    const concluded = (): void => this.#conclude(matter);
    if (!pipeline.add({ ...ruling, concluded })) pipeline.add({ ...invalid(matter, TOO_LARGE), concluded });
    return true;
  }

  #rule(matter: Matter, { logger }: Context): Ruling | undefined {
    try {
      return decide(matter, this.#parts.desk, this.#isInDoubt(matter));
    } catch (error) {
      logger.error({ err: error, source: matter.source }, 'failed on a request');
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
  #conclude(matter: Matter): void {
    const { docket } = this.#parts;
    if (this.#isSettled(matter)) {
      docket.settle(matter);
    } else {
      matter.losses += 1;
      docket.putBack([matter]);
    }
  }

  #isSettled({ source }: Matter): boolean {
    return isSettled(this.#parts.follower.books.window(source.partition), source.offset);
  }
}
