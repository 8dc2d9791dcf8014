import { Engine } from '@berth/engine';
import type { Fleet } from '@berth/fleet';
import { Follower, Overtaken } from '@berth/ledger';
import type { Log } from '@berth/log';
import { NO_PLUGINS, type Plugins } from '@berth/plugins';
import { Bell, type Context, runTogether } from '@berth/runtime';
import type { View } from '@berth/view';
import { HttpError } from './http-error.ts';

/** A copy is dropped at the end of the first such period without a read. */
export const IDLE_MS = 150_000;
const PATIENCE_MS = 20_000;
const POLL_MS = 1000;

export interface ReplicaOptions {
  readonly log: Log;
  readonly view: View;
  readonly plugins?: Plugins;
}

/** The cell at one commit. It holds only until the next `await`. */
export interface Picture {
  readonly fleet: Fleet;
  readonly engine: Engine;
  readonly sequence: number;
  readonly time: number;
}

interface Copy {
  readonly follower: Follower;
  readonly engine: Engine;
}

/** The gateway's own copy of the books. The first read loads it, and it is dropped when no more have come for a while. */
export class Replica {
  readonly #options: ReplicaOptions;
  readonly #context: Context;
  readonly #changed: Bell;
  readonly #wanted: Bell;
  #copy: Copy | undefined;
  #isIdle = true;
  #failure: { readonly error: Error } | undefined;

  constructor(options: ReplicaOptions, context: Context) {
    this.#options = options;
    this.#context = context;
    this.#changed = new Bell(context.clock);
    this.#wanted = new Bell(context.clock);
  }

  /** Keeps a copy whenever one is wanted. A fault fails the reads that are waiting, and the next read tries again. */
  async run(context: Context): Promise<never> {
    for (;;) {
      await this.#wanted.wait(context.signal);
      context.signal.throwIfAborted();
      try {
        await runTogether(context, [(inner) => this.#follow(inner), (inner) => this.#untilIdle(inner)]);
      } catch (error) {
        this.#failure = { error: error as Error };
      }
      this.#copy = undefined;
      this.#changed.ring();
    }
  }

  /** Answers from a state that includes every result that anyone had seen when it was called. */
  async read<Answer>(look: (picture: Picture) => Answer): Promise<Answer> {
    const { follower, engine } = await this.#caughtUp();
    const { fleet, commit } = follower.books;
    return look({
      fleet,
      engine,
      sequence: commit?.sequence ?? 0,
      time: commit?.time ?? this.#context.clock.now(),
    });
  }

  async #caughtUp(): Promise<Copy> {
    const { clock, signal } = this.#context;
    const { log } = this.#options;
    const [end = 0] = await log.ends('ledger').catch((error: Error) => {
      throw unavailable(`can't read the ledger from ${log.name}: ${error.message}`);
    });
    const earlier = this.#failure;
    let overdue = false;
    const cancelTimeout = clock.after(PATIENCE_MS, () => {
      overdue = true;
      this.#changed.ring();
    });
    try {
      while (!this.#copy?.follower.hasReached(end)) {
        if (this.#failure && this.#failure !== earlier) throw unavailable(this.#failure.error.message);
        if (overdue || signal.aborted)
          throw unavailable('the gateway has not read the ledger to its end yet; try again');
        this.#wanted.ring();
        await this.#changed.wait(signal);
      }
      return this.#copy;
    } finally {
      cancelTimeout();
      this.#isIdle = false;
    }
  }

  async #follow(context: Context): Promise<never> {
    const { log, view, plugins = NO_PLUGINS } = this.#options;
    let follower = await Follower.soonest(view, log, context, plugins.constraints);
    for (;;) {
      this.#copy = { follower, engine: new Engine(follower.books.fleet, plugins.costs) };
      follower.progress.listen(() => this.#changed.ring());
      await follower.follow(context, POLL_MS).catch((error: unknown) => {
        if (!(error instanceof Overtaken)) throw error;
      });
      follower = new Follower(log, context, plugins.constraints);
    }
  }

  async #untilIdle({ clock, signal }: Context): Promise<void> {
    do {
      this.#isIdle = true;
      await new Bell(clock).wait(signal, IDLE_MS);
    } while (!this.#isIdle && !signal.aborted);
  }
}

function unavailable(message: string): HttpError {
  return new HttpError(503, 'unavailable', message);
}
