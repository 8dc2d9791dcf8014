import { type Context, Notifier, retryForever, runUntilFirstExit, type Service } from '@berth/base';
import { NO_PLUGINS, type Plugins } from '@berth/engine';
import { type Checkpoint, LedgerFollower } from '@berth/state';
import type { ConsumerMembership, Lease, Log, LogWriter, View } from '@berth/transport';
import { type LeaderStats, LeaderTerm, type LeaderTermDeps } from './leader-term.ts';
import { SNAPSHOT_AFTER_RECORDS } from './snapshot-writer.ts';
import { FailedWork } from './transaction/failed-work.ts';

/** A process that is not elected within this time reports itself ready as a standby. */
const STANDBY_AFTER_MS = 2000;
/** A message that arrives during a step waits for it, and for a commit that takes turns with the next steps. */
const MAX_BLOCKING_MS = 25;
const CATCH_UP_WARNING_MS = 30_000;
const HANGING_TRANSACTION =
  "elected, but still can't read the ledger to its end; if Kafka is up, it holds a hanging transaction (see kafka-transactions.sh find-hanging)";

export interface PlacementStateOptions {
  readonly log: Log;
  readonly view: View;
  /** The longest interval between checks of the view in an idle cell. */
  readonly idleMs?: number;
  /** How long one step of the state machine may block the event loop. */
  readonly maxBlockingMs?: number;
  /** The fewest ledger records between two snapshots. */
  readonly snapshotAfterRecords?: number;
  /** Must be the same as the schedulers' plugins, because their constraints are enforced here. */
  readonly plugins?: Plugins;
  /** Called after each commit, with its results. */
  readonly onCommit?: LeaderTermDeps['onCommit'];
}

/** Follows the ledger as a warm standby, and runs a `LeaderTerm` whenever the consumer group elects this process. */
export class PlacementState implements Service {
  readonly #options: Required<PlacementStateOptions>;
  readonly #context: Context;
  readonly #failedWork = new FailedWork();
  /** The follower of a standby, or the term of a leader. Undefined while the process is neither. */
  #role: LedgerFollower | LeaderTerm | undefined;
  /** The state that the last leader term left, from which the next attempt continues. */
  #checkpoint: Checkpoint | undefined;

  constructor(options: PlacementStateOptions, context: Context) {
    const {
      log,
      view,
      idleMs = 1000,
      maxBlockingMs = MAX_BLOCKING_MS,
      snapshotAfterRecords = SNAPSHOT_AFTER_RECORDS,
      plugins = NO_PLUGINS,
      onCommit = () => {},
    } = options;
    this.#options = { log, view, idleMs, maxBlockingMs, snapshotAfterRecords, plugins, onCommit };
    this.#context = context;
  }

  get ready(): boolean {
    return this.#role?.reachable ?? false;
  }

  /** Undefined unless this process is the leader. */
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
      // Nothing waits for the view, but a standby should log a wrong Redis address before it has to take over.
      async (context) => {
        await retryForever(view.name, () => view.head(), context);
        await new Notifier(context.clock).wait(context.signal);
      },
    ]);
  }

  /**
   * The state machine changes the state before the commit. So after any failure, above all a commit with an unknown
   * outcome, the next attempt loads the state from the ledger again. After a lost election alone, the state is still
   * valid.
   */
  async #serveOnce(context: Context): Promise<void> {
    const { log, idleMs, plugins } = this.#options;
    const follower = this.#checkpoint
      ? new LedgerFollower(log, context, this.#checkpoint)
      : await LedgerFollower.start(log, context, plugins);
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
        // Don't wait for the high watermark yet: a dead leader may have left a transaction open, which only fencing
        // ends.
        await follower.waitUntilLoaded(inner);
        membership = log.joinGroup('placement-state', 'claims');
        lease = await this.#standBy(membership, follower, inner);
        // Opening the writer fences the previous leader. Only then is the end of the ledger final.
        writer = await log.writer();
        await this.#catchUp(follower, inner);
      });
      if (!membership || !lease || !writer) return;
      const deps = { ...this.#options, writer, membership, lease, state: follower.state, failedWork: this.#failedWork };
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

  /**
   * Fencing ends any open transaction. Only a faulty broker leaves one hanging, and then this waits for an operator.
   */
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
