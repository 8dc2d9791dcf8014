import { type Bookmark, Follower } from '@berth/ledger';
import type { Lease, Log, Membership, Writer } from '@berth/log';
import { NO_PLUGINS, type Plugins } from '@berth/plugins';
import { Bell, type Context, persist, runTogether, type Service } from '@berth/runtime';
import type { View } from '@berth/view';
import { type StateVitals, Tenure, type TenureParts } from './tenure.ts';

/** An instance that isn't elected within this time says that it stands by. */
const ELECTION_MS = 2000;
const CATCH_UP_MS = 30_000;
const HANGING =
  "elected, but still can't read the ledger to its end; if Kafka is up, it holds a hanging transaction (see kafka-transactions.sh find-hanging)";

export interface PlacementStateOptions {
  readonly log: Log;
  readonly view: View;
  /** The longest pause between looks at an idle cell's view. */
  readonly idleMs?: number;
  /** The same as the schedulers have: their constraints are enforced here. */
  readonly plugins?: Plugins;
  /** Hears of each commit, with what its results say. */
  readonly onCommit?: TenureParts['onCommit'];
}

/** Stands by with warm books, and serves whenever the group elects it. */
export class PlacementState implements Service {
  readonly #options: Required<PlacementStateOptions>;
  readonly #context: Context;
  /** Inputs that made the state machine throw, by position. They are answered as invalid the next time. */
  readonly #poisoned = new Set<string>();
  /** What reads the log in its present role. Undefined until it has one. */
  #role: Follower | Tenure | undefined;
  /** What the last tenure left, until the next attempt takes it. */
  #bookmark: Bookmark | undefined;

  constructor(options: PlacementStateOptions, context: Context) {
    const { log, view, idleMs = 1000, plugins = NO_PLUGINS, onCommit = () => {} } = options;
    this.#options = { log, view, idleMs, plugins, onCommit };
    this.#context = context;
  }

  get ready(): boolean {
    return this.#role?.reachable ?? false;
  }

  /** Undefined unless it is the active one. */
  get vitals(): StateVitals | undefined {
    return this.#role instanceof Tenure ? this.#role.vitals : undefined;
  }

  run(): Promise<void> {
    const { log, view } = this.#options;
    return runTogether(this.#context, [
      async (context) => {
        await persist(log.name, () => log.connect(), context);
        for (;;) await persist('a new start from the ledger', () => this.#serveOnce(context), context);
      },
      // Nothing waits for the view, but a standby's operator should hear of a wrong address before a takeover.
      async (context) => {
        await persist(view.name, () => view.head(), context);
        await new Bell(context.clock).wait(context.signal);
      },
    ]);
  }

  /**
   * The state machine changes the books before they are committed. So after a failure, and above all a commit with an
   * unknown outcome, the next attempt reads them from the ledger again. A lost election alone leaves them sound.
   */
  async #serveOnce(context: Context): Promise<void> {
    const { log, view, idleMs, plugins, onCommit } = this.#options;
    const follower = new Follower(log, context, plugins.constraints, this.#bookmark);
    this.#bookmark = undefined;
    const following = (task: (context: Context) => Promise<void>): Promise<void> =>
      runTogether(context, [(inner) => follower.follow(inner, idleMs), task]).then(() =>
        context.signal.throwIfAborted(),
      );
    let membership: Membership | undefined;
    let writer: Writer | undefined;
    let lease: Lease | undefined;
    try {
      await following(async (inner) => {
        // A dead writer may have left a transaction open, and it is the fencing below that ends it.
        await follower.load(inner);
        membership = log.join('placement-state', 'claims');
        lease = await this.#standBy(membership, follower, inner);
        // Fence first: only then is the end of the ledger final.
        writer = await log.writer();
        await this.#catchUp(follower, inner);
      });
      if (!membership || !lease || !writer) return;
      const parts = {
        log,
        view,
        idleMs,
        plugins,
        onCommit,
        writer,
        membership,
        lease,
        books: follower.books,
        poisoned: this.#poisoned,
      };
      const tenure = new Tenure(parts, context);
      this.#bookmark = await tenure.serve(() => this.#assume(tenure));
      context.signal.throwIfAborted();
      context.logger.warn('no longer elected');
    } finally {
      this.#role = undefined;
      await writer?.close();
      await membership?.leave();
    }
  }

  async #standBy(membership: Membership, follower: Follower, context: Context): Promise<Lease> {
    const cancel = context.clock.after(ELECTION_MS, () => this.#assume(follower));
    try {
      return await membership.lease(context.signal);
    } finally {
      cancel();
    }
  }

  /** Fencing ends any transaction that was open. Only a faulty broker leaves one, and then this waits for its operator. */
  async #catchUp(follower: Follower, context: Context): Promise<void> {
    const cancel = context.clock.after(CATCH_UP_MS, () => {
      this.#role = undefined;
      context.logger.warn(HANGING);
    });
    await follower.catchUp(context).finally(cancel);
  }

  #assume(next: Follower | Tenure): void {
    const role = next instanceof Tenure ? 'active' : 'standby';
    this.#context.logger.info({ role }, this.#role ? 'took over' : 'ready');
    this.#role = next;
  }
}
