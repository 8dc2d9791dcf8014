import { AssertionError } from 'node:assert';
import { type Context, Notifier, runUntilFirstExit } from '@berth/base';
import { Engine, NO_PLUGINS, type Plugins } from '@berth/engine';
import { type Fleet, LedgerFollower, LedgerGapError } from '@berth/state';
import type { Log, View } from '@berth/transport';
import { unavailable } from '../http/http-error.ts';
import type { LedgerEnd } from '../ledger/ledger-end.ts';

/** The replica is dropped after a whole period of this length without a read. */
export const IDLE_MS = 150_000;
const CATCH_UP_TIMEOUT_MS = 20_000;
const POLL_MS = 1000;

interface ReplicaOptions {
  readonly log: Log;
  readonly view: View;
  readonly plugins?: Plugins;
}

/** The state of the cell at one commit. It is valid only until the next `await`, when the follower may change it. */
interface ReplicaState {
  readonly fleet: Fleet;
  readonly engine: Engine;
  readonly sequence: number;
  readonly time: number;
}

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
  readonly #changed: Notifier;
  readonly #requested: Notifier;
  #loaded: LoadedState | undefined;
  #isIdle = true;
  #failure: { readonly message: string } | undefined;

  constructor(options: ReplicaOptions, ledgerEnd: LedgerEnd, context: Context) {
    this.#options = options;
    this.#ledgerEnd = ledgerEnd;
    this.#context = context;
    this.#changed = new Notifier(context.clock);
    this.#requested = new Notifier(context.clock);
  }

  /** Follows the ledger whenever a read requests it. An error fails the waiting reads, and the next read retries. */
  async run(context: Context): Promise<never> {
    for (;;) {
      await this.#requested.wait(context.signal);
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
  async read<T>(query: (state: ReplicaState) => T): Promise<T> {
    const { follower, engine } = await this.#caughtUp();
    const { fleet, commit } = follower.state;
    return query({ fleet, engine, sequence: commit?.sequence ?? 0, time: commit?.time ?? this.#context.clock.now() });
  }

  async #caughtUp(): Promise<LoadedState> {
    const { clock, signal } = this.#context;
    const end = await this.#ledgerEnd.offset();
    const previousFailure = this.#failure;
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
    const { log, view, plugins = NO_PLUGINS } = this.#options;
    let follower = await LedgerFollower.fromViewOrLedger(view, log, context, plugins.constraints);
    for (;;) {
      this.#loaded = { follower, engine: new Engine(follower.state.fleet, plugins.costs) };
      follower.progress.listen(() => this.#changed.notify());
      await follower.follow(context, POLL_MS).catch((error: unknown) => {
        if (!(error instanceof LedgerGapError)) throw error;
      });
      // Compaction removed records that the follower still needed, so the state is loaded again from the start.
      follower = new LedgerFollower(log, context, plugins.constraints);
    }
  }

  async #untilIdle({ clock, signal }: Context): Promise<void> {
    do {
      this.#isIdle = true;
      await new Notifier(clock).wait(signal, IDLE_MS);
    } while (!this.#isIdle && !signal.aborted);
  }
}
