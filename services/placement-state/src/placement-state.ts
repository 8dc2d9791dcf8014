import { type Context, Notifier, retryForever, runUntilFirstExit, type Service } from '@berth/base';
import { NO_PLUGINS, type Plugins } from '@berth/engine';
import { type Checkpoint, LedgerFollower } from '@berth/state';
import type { ConsumerMembership, Lease, Log, LogWriter, View } from '@berth/transport';
import { type LeaderStats, LeaderTerm, type LeaderTermDeps } from './leader-term.ts';

/** An instance that isn't elected within this time says that it stands by. */
const STANDBY_AFTER_MS = 2000;
const CATCH_UP_WARNING_MS = 30_000;
const HANGING_TRANSACTION =
  "elected, but still can't read the ledger to its end; if Kafka is up, it holds a hanging transaction (see kafka-transactions.sh find-hanging)";

export interface PlacementStateOptions {
  readonly log: Log;
  readonly view: View;
  /** The longest pause between looks at an idle cell's view. */
  readonly idleMs?: number;
  /** The same as the schedulers have: their constraints are enforced here. */
  readonly plugins?: Plugins;
  /** Hears of each commit, with what its results say. */
  readonly onCommit?: LeaderTermDeps['onCommit'];
}

/** Stands by with warm books, and serves whenever the group elects it. */
export class PlacementState implements Service {
  readonly #options: Required<PlacementStateOptions>;
  readonly #context: Context;
  /** Inputs that made the state machine throw, by position. They are answered as invalid the next time. */
  readonly #poisoned = new Set<string>();
  /** What reads the log in its present role. Undefined until it has one. */
  #role: LedgerFollower | LeaderTerm | undefined;
  /** What the last tenure left, until the next attempt takes it. */
  #checkpoint: Checkpoint | undefined;

  constructor(options: PlacementStateOptions, context: Context) {
    const { log, view, idleMs = 1000, plugins = NO_PLUGINS, onCommit = () => {} } = options;
    this.#options = { log, view, idleMs, plugins, onCommit };
    this.#context = context;
  }

  get ready(): boolean {
    return this.#role?.reachable ?? false;
  }

  /** Undefined unless it is the active one. */
  get stats(): LeaderStats | undefined {
    return this.#role instanceof LeaderTerm ? this.#role.stats : undefined;
  }

  run(): Promise<void> {
    const { log, view } = this.#options;
    return runUntilFirstExit(this.#context, [
      async (context) => {
        await retryForever(log.name, () => log.connect(), context);
        for (;;) await retryForever('a new start from the ledger', () => this.#serveOnce(context), context);
      },
      // Nothing waits for the view, but a standby's operator should hear of a wrong address before a takeover.
      async (context) => {
        await retryForever(view.name, () => view.head(), context);
        await new Notifier(context.clock).wait(context.signal);
      },
    ]);
  }

  /**
   * The state machine changes the books before they are committed. So after a failure, and above all a commit with an
   * unknown outcome, the next attempt reads them from the ledger again. A lost election alone leaves them sound.
   */
  async #serveOnce(context: Context): Promise<void> {
    const { log, view, idleMs, plugins, onCommit } = this.#options;
    const follower = new LedgerFollower(log, context, plugins.constraints, this.#checkpoint);
    this.#checkpoint = undefined;
    const whileFollowing = (task: (context: Context) => Promise<void>): Promise<void> =>
      runUntilFirstExit(context, [(inner) => follower.follow(inner, idleMs), task]).then(() =>
        context.signal.throwIfAborted(),
      );
    let membership: ConsumerMembership | undefined;
    let writer: LogWriter | undefined;
    let lease: Lease | undefined;
    try {
      await whileFollowing(async (inner) => {
        // A dead writer may have left a transaction open, and it is the fencing below that ends it.
        await follower.waitUntilLoaded(inner);
        membership = log.joinGroup('placement-state', 'claims');
        lease = await this.#standBy(membership, follower, inner);
        // Fence first: only then is the end of the ledger final.
        writer = await log.writer();
        await this.#catchUp(follower, inner);
      });
      if (!membership || !lease || !writer) return;
      const deps = {
        log,
        view,
        idleMs,
        plugins,
        onCommit,
        writer,
        membership,
        lease,
        state: follower.state,
        poisoned: this.#poisoned,
      };
      const term = new LeaderTerm(deps, context);
      this.#checkpoint = await term.serve(() => this.#setRole(term));
      context.signal.throwIfAborted();
      context.logger.warn('no longer elected');
    } finally {
      this.#role = undefined;
      await writer?.close();
      await membership?.leave();
    }
  }

  async #standBy(membership: ConsumerMembership, follower: LedgerFollower, context: Context): Promise<Lease> {
    const cancel = context.clock.after(STANDBY_AFTER_MS, () => this.#setRole(follower));
    try {
      return await membership.lease(context.signal);
    } finally {
      cancel();
    }
  }

  /** Fencing ends any transaction that was open. Only a faulty broker leaves one, and then this waits for its operator. */
  async #catchUp(follower: LedgerFollower, context: Context): Promise<void> {
    const cancel = context.clock.after(CATCH_UP_WARNING_MS, () => {
      this.#role = undefined;
      context.logger.warn(HANGING_TRANSACTION);
    });
    await follower.catchUp(context).finally(cancel);
  }

  #setRole(next: LedgerFollower | LeaderTerm): void {
    const role = next instanceof LeaderTerm ? 'active' : 'standby';
    this.#context.logger.info({ role }, this.#role ? 'took over' : 'ready');
    this.#role = next;
  }
}
