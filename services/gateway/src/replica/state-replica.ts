import { AssertionError } from 'node:assert';
import { setImmediate } from 'node:timers/promises';
import { type Clock, type Context, Notifier, runUntilFirstExit, type Steps } from '@berth/base';
import { Engine, NO_PLUGINS, type Plugins } from '@berth/engine';
import { type Fleet, LedgerFollower, LedgerGapError } from '@berth/state';
import type { Log } from '@berth/transport';
import type { FastifyRequest } from 'fastify';
import { unavailable } from '../http/http-error.ts';
import { SharedLimit } from '../http/shared-limit.ts';
import type { LedgerEnd } from '../ledger/ledger-end.ts';

/** The replica is dropped after a whole period of this length without a read. */
export const IDLE_MS = 150_000;
const CATCH_UP_TIMEOUT_MS = 20_000;
const POLL_MS = 1000;
const MAX_BLOCKING_MS = 5;
/** How long a query that can stop early may run, and how long while another read waits for it. */
const MAX_QUERY_MS = 15_000;
const MAX_CONTENDED_QUERY_MS = 2000;
/** A query blocks the event loop, so they take turns, and no token's queue of them holds up another's. */
const QUERIES = { what: 'queries', capacity: 1, guaranteed: 0 };

type Reader = Pick<FastifyRequest, 'principal' | 'cancelled'>;

interface ReplicaOptions {
  readonly log: Log;
  readonly plugins?: Plugins;
  /** It is loaded at the start, and never dropped for being idle. */
  readonly staysLoaded?: boolean;
}

/** The state of the cell at one commit. It is valid only until the next `await`, when the follower may change it. */
interface ReplicaState {
  readonly fleet: Fleet;
  readonly engine: Engine;
  readonly clock: Clock;
  /** The ledger's id. It is empty while the ledger is. */
  readonly ledger: string;
  readonly sequence: number;
  readonly time: number;
}

/** Steps that are resumed with whether their time is up. */
type TimedSteps<Result> = Generator<void, Result, boolean>;

interface LoadedState {
  readonly follower: LedgerFollower;
  readonly engine: Engine;
}

/**
 * The gateway's in-memory copy of the state, for queries that the view can't answer. It follows the ledger as a
 * scheduler does. The first read loads it, and it is dropped when idle.
 */
export class StateReplica {
  readonly #options: ReplicaOptions;
  readonly #ledgerEnd: LedgerEnd;
  readonly #context: Context;
  readonly #turns: SharedLimit;
  readonly #changed: Notifier;
  readonly #requested: Notifier;
  readonly #unlocked: Notifier;
  /** While a query runs in steps, the state has its tentative changes, and nothing else may read or change it. */
  #isLocked = false;
  /** Those that are running or waiting. */
  #reads = 0;
  #loaded: LoadedState | undefined;
  #isIdle = true;
  #failure: { readonly message: string } | undefined;

  constructor(options: ReplicaOptions, ledgerEnd: LedgerEnd, context: Context) {
    this.#options = options;
    this.#ledgerEnd = ledgerEnd;
    this.#context = context;
    this.#turns = new SharedLimit(QUERIES, context);
    this.#changed = new Notifier(context.clock);
    this.#unlocked = new Notifier(context.clock);
    this.#requested = new Notifier(context.clock);
  }

  /** Follows the ledger whenever a read requests it. An error fails the waiting reads, and the next read retries. */
  async run(context: Context): Promise<never> {
    for (let isFirst = true; ; isFirst = false) {
      if (!isFirst || !this.#options.staysLoaded) await this.#requested.wait(context.signal);
      context.signal.throwIfAborted();
      try {
        await runUntilFirstExit(context, [(inner) => this.#follow(inner), (inner) => this.#untilIdle(inner)]);
      } catch (error) {
        if (error instanceof AssertionError) context.logger.error({ err: error }, 'dropped an inconsistent state');
        this.#failure = { message: (error as Error).message };
      }
      this.#loaded = undefined;
      this.#changed.notify();
    }
  }

  /** Runs the query on a state that includes every commit made before this call. */
  read<T>(request: Reader, query: (state: ReplicaState) => T | Promise<T>): Promise<T> {
    this.#reads += 1;
    return this.#inTurn(request, query).finally(() => {
      this.#reads -= 1;
    });
  }

  /**
   * Like `read`, for a long query. At a `yield`, the gateway may serve the requests that don't need this state.
   */
  readInSteps<T>(request: Reader, query: (state: ReplicaState) => TimedSteps<T>): Promise<T> {
    const { clock } = this.#context;
    return this.read(request, async (state) => {
      const steps = query(state);
      this.#isLocked = true;
      try {
        const startedAt = clock.now();
        for (let resumedAt = startedAt; ; ) {
          const step = steps.next(resumedAt - startedAt > (this.#reads > 1 ? MAX_CONTENDED_QUERY_MS : MAX_QUERY_MS));
          if (step.done) return step.value;
          if (Math.abs(clock.now() - resumedAt) < MAX_BLOCKING_MS) continue;
          await setImmediate();
          if (request.cancelled.aborted) steps.throw(request.cancelled.reason);
          resumedAt = clock.now();
        }
      } finally {
        this.#isLocked = false;
        this.#unlocked.notify();
      }
    });
  }

  /** Like `read`, for a query of the engine's that changes nothing. Each of its slices is a turn of its own. */
  async readInSlices<T>(request: Reader, query: (state: ReplicaState) => T): Promise<T> {
    let running: { readonly engine: Engine; readonly steps: Steps<T> } | undefined;
    const takeStep = (state: ReplicaState): IteratorResult<void, T> => {
      const { engine, clock } = state;
      if (running?.engine !== engine) running = { engine, steps: engine.inSteps(clock, () => query(state)) };
      return running.steps.next();
    };
    for (;;) {
      const step = await this.read(request, takeStep);
      if (step.done) return step.value;
    }
  }

  async #inTurn<T>({ principal, cancelled }: Reader, query: (state: ReplicaState) => T | Promise<T>): Promise<T> {
    for (;;) {
      const loaded = await this.#caughtUp();
      const release = await this.#turns.takeInTurn(principal, cancelled);
      try {
        // Starting in a new turn of the event loop also lets a change that has passed the lock finish first.
        do await this.#untilUnlocked(cancelled).then(() => setImmediate());
        while (this.#isLocked || (loaded === this.#loaded && loaded.follower.isMidChange));
        if (loaded !== this.#loaded) continue;
        const { fleet, commit } = loaded.follower.state;
        fleet.time = this.#context.clock.now();
        const [sequence, time] = [commit?.sequence ?? 0, commit?.time ?? this.#context.clock.now()];
        const ledger = commit?.ledger ?? '';
        return await query({ fleet, engine: loaded.engine, clock: this.#context.clock, ledger, sequence, time });
      } finally {
        release();
      }
    }
  }

  #untilUnlocked(signal: AbortSignal): Promise<void> {
    return this.#unlocked.until(() => !this.#isLocked, signal);
  }

  async #caughtUp(): Promise<LoadedState> {
    const { clock, signal } = this.#context;
    const end = await this.#ledgerEnd.offset();
    const previousFailure = this.#failure;
    // The follower stands still during a long query, such as an export.
    await this.#untilUnlocked(signal);
    let timedOut = false;
    const cancelTimeout = clock.after(CATCH_UP_TIMEOUT_MS, () => {
      timedOut = true;
      this.#changed.notify();
    });
    try {
      while (!this.#loaded?.follower.hasReached(end)) {
        if (this.#failure && this.#failure !== previousFailure) throw unavailable(this.#failure.message);
        if (timedOut || signal.aborted)
          throw unavailable('the gateway has not read the ledger to its end yet; try again');
        this.#requested.notify();
        await this.#changed.wait(signal);
      }
      return this.#loaded;
    } finally {
      cancelTimeout();
      this.#isIdle = false;
    }
  }

  async #follow(context: Context): Promise<never> {
    const { log, plugins = NO_PLUGINS } = this.#options;
    // If compaction removes records that the follower still needs, the state is loaded again from the start.
    for (;;) {
      const follower = await LedgerFollower.start(log, context, {
        ...plugins,
        keepsReceipts: false,
      });
      this.#loaded = { follower, engine: new Engine(follower.state.fleet, plugins.costs) };
      follower.progress.listen(() => this.#changed.notify());
      await follower
        .follow(context, POLL_MS, () => this.#untilUnlocked(context.signal))
        .catch((error: unknown) => {
          if (!(error instanceof LedgerGapError)) throw error;
        });
    }
  }

  async #untilIdle({ clock, signal }: Context): Promise<void> {
    do {
      this.#isIdle = true;
      await new Notifier(clock).wait(signal, IDLE_MS);
    } while ((this.#options.staysLoaded || !this.#isIdle) && !signal.aborted);
  }
}
