import { Follower } from '@berth/ledger';
import type { Lease, Log, Membership, Writer } from '@berth/log';
import { NO_PLUGINS, type Plugins } from '@berth/plugins';
import { Bell, type Context, persist, runTogether, type Service } from '@berth/runtime';
import type { View } from '@berth/view';
import { Tenure } from './tenure.ts';

/** An instance that isn't elected within this time says that it stands by. */
const ELECTION_MS = 2000;

export interface PlacementStateOptions {
  readonly log: Log;
  readonly view: View;
  /** The longest pause between looks at an idle cell's view. */
  readonly idleMs?: number;
  /** The same as the schedulers have: their constraints are enforced here. */
  readonly plugins?: Plugins;
}

/** Stands by with warm books, and serves whenever the group elects it. */
export class PlacementState implements Service {
  readonly #options: Required<PlacementStateOptions>;
  readonly #context: Context;
  /** Inputs that made the state machine throw, by position. They are answered as invalid the next time. */
  readonly #poisoned = new Set<string>();
  #ready = false;

  constructor({ log, view, idleMs = 1000, plugins = NO_PLUGINS }: PlacementStateOptions, context: Context) {
    this.#options = { log, view, idleMs, plugins };
    this.#context = context;
  }

  get ready(): boolean {
    return this.#ready;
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
   * The state machine changes the books before they are committed. So whatever ends a tenure, and above all a commit
   * with an unknown outcome, the books are dropped and the next attempt reads them from the ledger again.
   */
  async #serveOnce(context: Context): Promise<void> {
    const { log, view, idleMs, plugins } = this.#options;
    const follower = new Follower(log, context, plugins.constraints);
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
        lease = await this.#standBy(membership, inner);
        // Fence first: only then is the end of the ledger final.
        writer = await log.writer();
        await follower.catchUp(inner);
      });
      if (!membership || !lease || !writer) return;
      const parts = {
        log,
        view,
        idleMs,
        plugins,
        writer,
        membership,
        lease,
        books: follower.books,
        poisoned: this.#poisoned,
      };
      await new Tenure(parts, context).serve(() => this.#announce('active'));
      context.signal.throwIfAborted();
      context.logger.warn('no longer elected');
    } finally {
      this.#ready = false;
      await writer?.close();
      await membership?.leave();
    }
  }

  async #standBy(membership: Membership, context: Context): Promise<Lease> {
    const cancel = context.clock.after(ELECTION_MS, () => this.#announce('standby'));
    try {
      return await membership.lease(context.signal);
    } finally {
      cancel();
    }
  }

  #announce(role: 'active' | 'standby'): void {
    this.#context.logger.info({ role }, this.#ready ? 'took over' : 'ready');
    this.#ready = true;
  }
}
