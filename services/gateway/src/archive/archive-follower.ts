import { type Context, Notifier, runInSlices, type Steps } from '@berth/base';
import { unavailable } from '../http/http-error.ts';
import { UnreadableBlock } from './block-file.ts';
import { type Archive, TopicCopy, type TopicCopyOptions } from './topic-copy.ts';

/** Without queries the topic is read only this often, so that a busy cell costs few fetches. */
const IDLE_MS = 5000;
/** A cell may lack the topic or the right to it for good. A query makes it try at once. */
const RETRY_MS = 60_000;
const OPEN_TRANSACTION_MS = 10;
const EXPIRE_EVERY_MS = 60_000;
const MAX_WAIT_MS = 5000;

/** Keeps a copy of an archive topic up to date, and answers queries from it. No failure of it stops the gateway. */
export class ArchiveFollower {
  readonly #options: TopicCopyOptions;
  readonly #context: Context;
  readonly #asked: Notifier;
  readonly #progressed: Notifier;
  /** Undefined while it is being opened. */
  #copy: TopicCopy | undefined;
  #failure: Error | undefined;
  /** What each waiting query needs. */
  readonly #awaited = new Set<{ readonly end: number }>();

  constructor(options: TopicCopyOptions, context: Context) {
    this.#options = options;
    this.#context = context;
    this.#asked = new Notifier(context.clock);
    this.#progressed = new Notifier(context.clock);
  }

  async run(context: Context): Promise<void> {
    const { logger, signal } = context;
    // The rest of the gateway starts first.
    if (this.#awaited.size === 0) await this.#asked.wait(signal, IDLE_MS);
    while (!signal.aborted) {
      try {
        await this.#follow(context);
      } catch (error) {
        if (signal.aborted) return;
        const { message } = error as Error;
        if (message !== this.#failure?.message)
          logger.warn({ cause: message }, `can't serve the ${this.#options.topic}`);
        if (error instanceof UnreadableBlock) await error.block.remove().catch(() => {});
        [this.#copy, this.#failure] = [undefined, new Error(message)];
        this.#progressed.notify();
        await this.#asked.wait(signal, RETRY_MS);
      }
    }
  }

  /** Runs a query on all that was committed before this call. Rejects with a 503 if that can't be read soon. */
  async read<Value>(query: (archive: Archive) => Steps<Value>, signal: AbortSignal): Promise<Value> {
    const deadline = this.#context.clock.now() + MAX_WAIT_MS;
    const { log, topic } = this.#options;
    const [end = 0] = await log.endOffsets(topic).catch((error: Error) => this.#fail(error));
    for (;;) {
      const copy = await this.#copyUpTo(end, deadline, signal);
      try {
        return await runInSlices(query(copy.archive), this.#context);
      } catch (error) {
        if (!(error instanceof UnreadableBlock)) throw error;
        if (this.#context.clock.now() >= deadline) this.#fail(error);
        this.#context.logger.warn({ cause: error.message }, `copying a part of the ${topic} again`);
        await error.block.remove().catch((cause: Error) => this.#fail(cause));
        if (this.#copy === copy) this.#copy = undefined;
      }
    }
  }

  /** Returns when the copy must be opened again. */
  async #follow({ clock, signal }: Context): Promise<void> {
    const { log, topic } = this.#options;
    const copy = new TopicCopy(this.#options);
    await copy.open(signal);
    this.#copy = copy;
    const reader = log.reader();
    try {
      for (let expiredAt = clock.now(); this.#copy === copy; ) {
        const [offset, wasAwaited] = [copy.next, this.#awaited.size > 0];
        const [slice] = await reader.poll([{ topic, partition: 0, offset }], 0, signal);
        if (slice?.expired) return;
        if (slice) await copy.add(slice.records, slice.next);
        if (Math.abs(clock.now() - expiredAt) >= EXPIRE_EVERY_MS) {
          await copy.expire(signal);
          expiredAt = clock.now();
        }
        this.#progressed.notify();
        // A query may have come during the poll, or wait for a transaction that is still open.
        const isAwaited = [...this.#awaited].some(({ end }) => end > copy.next);
        if (isAwaited && wasAwaited && copy.next === offset) await this.#asked.wait(signal, OPEN_TRANSACTION_MS);
        else if (!isAwaited && slice?.caughtUp !== false) await this.#asked.wait(signal, IDLE_MS);
      }
    } finally {
      this.#copy = undefined;
      await reader.close();
    }
  }

  async #copyUpTo(end: number, deadline: number, signal: AbortSignal): Promise<TopicCopy> {
    const { clock } = this.#context;
    const earlierFailure = this.#failure;
    const need = { end };
    this.#awaited.add(need);
    try {
      if (!this.#copy || this.#copy.next < end) this.#asked.notify();
      while (!this.#copy || this.#copy.next < end) {
        signal.throwIfAborted();
        if (this.#failure && this.#failure !== earlierFailure) this.#fail(this.#failure);
        if (clock.now() >= deadline || this.#context.signal.aborted)
          throw unavailable(`this gateway is still reading the ${this.#options.topic}; try again soon`);
        await this.#progressed.wait(AbortSignal.any([signal, this.#context.signal]), deadline - clock.now());
      }
      return this.#copy;
    } finally {
      this.#awaited.delete(need);
    }
  }

  #fail({ message }: Error): never {
    const { log, topic } = this.#options;
    throw unavailable(`can't read the topic ${topic} from ${log.name}: ${message}`);
  }
}
