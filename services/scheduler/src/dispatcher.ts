import { type ClaimRecord, RECORD_BYTES } from '@berth/contracts';
import type { Engine } from '@berth/engine';
import { type Follower, isSettled } from '@berth/ledger';
import type { Log } from '@berth/log';
import { type Context, persist } from '@berth/runtime';
import { decide, invalid, type Ruling } from './decide.ts';
import type { Docket, Matter } from './docket.ts';

const BATCH_REQUESTS = 1000;
/** A batch ends early after this long, so that slow decisions don't keep the process from its heartbeats. */
const BATCH_MS = 250;

export interface DispatcherParts {
  readonly log: Log;
  readonly follower: Follower;
  readonly docket: Docket;
  readonly engine: Engine;
}

/** A decision whose outcome isn't known yet. */
interface Pending {
  readonly matter: Matter;
  readonly claim: ClaimRecord;
  readonly text: string;
  /** Each lets go of one placement that the fleet counts meanwhile. */
  readonly holds: ReadonlyArray<() => void>;
  /** Its offset in `claims`, once it has been sent. */
  offset?: number;
  /** For a refusal that is kept back: the number of mistakes at the time, or NaN if it is to be decided again anyway. */
  readonly keptAt?: number;
}

/**
 * Decides requests in batches and sends the claims, without waiting for verdicts: the fleet counts the unanswered
 * ones on top of the ledger. Verdicts come from the ledger, in the order in which the claims were sent.
 */
export class Dispatcher {
  readonly #parts: DispatcherParts;
  #pending: Pending[] = [];
  #outbox: Pending[] = [];
  #holding = 0;
  /** How many claims were counted and then did not come about. */
  #mistakes = 0;

  constructor(parts: DispatcherParts) {
    this.#parts = parts;
  }

  async run(context: Context): Promise<void> {
    const { follower, docket } = this.#parts;
    const stopListening = follower.progress.listen(() => docket.changed.ring());
    try {
      for (;;) {
        context.signal.throwIfAborted();
        this.#collectVerdicts();
        this.#decideBatch(context);
        if (this.#outbox.length > 0) await this.#send(context);
        else if (!docket.hasDue && !this.#hasVerdict(this.#pending[0]))
          await docket.changed.wait(context.signal);
      }
    } finally {
      stopListening();
      for (const { holds } of this.#pending) for (const release of holds) release();
    }
  }

  #hasVerdict(pending: Pending | undefined): pending is Pending {
    if (!pending) return false;
    const judged = this.#parts.follower.books.commit?.positions.claims ?? 0;
    return pending.keptAt !== undefined || (pending.offset !== undefined && pending.offset < judged);
  }

  #collectVerdicts(): void {
    const undecided = this.#pending.findIndex((pending) => !this.#hasVerdict(pending));
    const concluded = this.#pending.splice(0, undecided < 0 ? this.#pending.length : undecided);
    for (const pending of concluded) {
      if (pending.keptAt === undefined) this.#conclude(pending);
      else this.#review(pending);
    }
    if (concluded.length > 0) this.#parts.docket.changed.ring();
  }

  /** A claim that the ledger has passed without settling its request was rejected. */
  #conclude({ matter, claim, holds }: Pending): void {
    const { docket, follower } = this.#parts;
    for (const release of holds) release();
    if (holds.length > 0) {
      this.#holding -= 1;
      if (follower.books.fleet.workload(claim.workload ?? '')?.entity.id !== claim.id) this.#mistakes += 1;
    }
    if (this.#isSettled(matter)) docket.settle(matter);
    else this.#lose(matter);
  }

  /** Every claim that a kept refusal rested on now has its verdict. */
  #review(pending: Pending): void {
    if (pending.keptAt === this.#mistakes) this.#queue({ ...pending, keptAt: undefined });
    else if (Number.isNaN(pending.keptAt)) this.#parts.docket.retry(pending.matter);
    else this.#lose(pending.matter);
  }

  #lose(matter: Matter): void {
    matter.losses += 1;
    this.#parts.docket.retry(matter);
  }

  #decideBatch(context: Context): void {
    const { docket } = this.#parts;
    const deadline = context.clock.now() + BATCH_MS;
    for (const matter of docket.takeDue(BATCH_REQUESTS)) {
      if (this.#isSettled(matter)) {
        docket.settle(matter);
        docket.changed.ring();
      } else if (context.clock.now() > deadline) {
        docket.retry(matter);
      } else {
        this.#queue(this.#prepare(matter, this.#rule(matter, context)));
      }
    }
  }

  #rule(matter: Matter, { random, logger }: Context): Ruling {
    const { follower, engine } = this.#parts;
    try {
      return decide(matter, follower.books.fleet, engine, random);
    } catch (error) {
      logger.error({ err: error, source: matter.source }, 'failed on a request');
      return invalid(matter, {
        code: 'invalid',
        message: 'Berth failed on this request; the log of its scheduler has the cause',
      });
    }
  }

  #prepare(matter: Matter, { claim, memberships = [] }: Ruling): Pending {
    const { follower, docket } = this.#parts;
    const text = JSON.stringify(claim);
    if (Buffer.byteLength(text) > RECORD_BYTES) {
      return this.#prepare(
        matter,
        invalid(matter, {
          code: 'too-large',
          message: `its claim would take more than ${RECORD_BYTES} bytes`,
        }),
      );
    }
    const isDryRun = matter.parsed.ok && matter.parsed.message.dryRun;
    const placements = claim.type === 'claim' && !isDryRun ? claim.placements : [];
    const holds = placements.map((placement) => follower.books.fleet.hold(placement, memberships));
    if (holds.length > 0) this.#holding += 1;
    // A lack of room may be an illusion: the claims that took it may be rejected, or an earlier release may free it.
    const lacksRoom = claim.type === 'refusal' && ['no-capacity', 'search-limit'].includes(claim.reason.code);
    if (lacksRoom && docket.hasReleaseBefore(matter))
      return { matter, claim, text, holds, keptAt: Number.NaN };
    return {
      matter,
      claim,
      text,
      holds,
      keptAt: lacksRoom && this.#holding > 0 ? this.#mistakes : undefined,
    };
  }

  #queue(pending: Pending): void {
    this.#pending.push(pending);
    if (pending.keptAt === undefined) this.#outbox.push(pending);
  }

  /** A claim that is sent twice is judged once, so a send with an unknown outcome is simply repeated. */
  async #send(context: Context): Promise<void> {
    const { log } = this.#parts;
    const sending = this.#outbox;
    this.#outbox = [];
    const records = sending.map(({ claim, text }) => ({
      topic: 'claims' as const,
      key: claim.workload ?? null,
      value: text,
    }));
    const positions = await persist(log.name, () => log.append(records), context);
    for (const [index, pending] of sending.entries()) pending.offset = positions[index]?.offset;
  }

  #isSettled({ source }: Matter): boolean {
    return isSettled(this.#parts.follower.books.window(source.partition), source.offset);
  }
}
