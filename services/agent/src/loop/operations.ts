import { type Context, Notifier } from '@berth/base';

const FIRST_PAUSE_MS = 500;
const MAX_PAUSE_MS = 60_000;

export interface Operation {
  /** For the log. */
  readonly description: string;
  /** Whether others must wait for it, because they may have been given its capacity. */
  freesCapacity?(): boolean;
  /** It may begin only while no other frees capacity. */
  readonly needsCapacity?: boolean;
  /** Asked after each change of the assignments. It is aborted once this is false. */
  isWanted(): boolean;
  run(context: Context): Promise<void>;
}

/** Runs operations side by side, one at a time for each key. After one has failed, its key stays busy for a pause. */
export class Operations {
  readonly #onChange: () => void;
  readonly #running = new Map<string, { operation: Operation; abort(): void; ended: Promise<void> }>();
  readonly #failures = new Map<string, number>();

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get busyKeys(): Set<string> {
    return new Set(this.#running.keys());
  }

  /** Whether an operation frees capacity, or has yet to show what must be stopped in its place. */
  get isFreeingCapacity(): boolean {
    return [...this.#running.values()].some(({ operation }) => operation.freesCapacity?.() || !operation.isWanted());
  }

  /** The number of keys whose last operation failed. */
  get failing(): number {
    return this.#failures.size;
  }

  begin(key: string, operation: Operation, context: Context): void {
    const controller = new AbortController();
    const ended = this.#run(key, operation, { ...context, signal: controller.signal }).then(() => {
      this.#running.delete(key);
      this.#onChange();
    });
    this.#running.set(key, { operation, abort: () => controller.abort(), ended });
  }

  abortUnwanted(): void {
    for (const { operation, abort } of this.#running.values()) if (!operation.isWanted()) abort();
  }

  /** How many in a row have failed. */
  failuresOf(key: string): number {
    return this.#failures.get(key) ?? 0;
  }

  /** Forgets the failures of the keys for which nothing is left to do. */
  forget(isDone: (key: string) => boolean): void {
    for (const key of this.#failures.keys()) if (!this.#running.has(key) && isDone(key)) this.#failures.delete(key);
  }

  async abortAll(): Promise<void> {
    for (const { abort } of this.#running.values()) abort();
    await Promise.all([...this.#running.values()].map(({ ended }) => ended));
  }

  async #run(key: string, operation: Operation, context: Context): Promise<void> {
    const { clock, logger, signal } = context;
    try {
      await operation.run(context);
      this.#failures.delete(key);
    } catch (error) {
      if (signal.aborted) return;
      const failures = this.failuresOf(key);
      this.#failures.set(key, failures + 1);
      this.#onChange();
      logger.warn({ cause: (error as Error).message }, `can't ${operation.description} yet`);
      await new Notifier(clock).wait(signal, Math.min(FIRST_PAUSE_MS * 2 ** failures, MAX_PAUSE_MS));
    }
  }
}
