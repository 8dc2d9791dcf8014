import { type Context, Notifier } from '@berth/base';
import { allocatedHardware } from '@berth/compute-reporter';
import type { Driver, Label, PoolShares } from '../driver/driver.ts';

/** On average. An instance that is released while it waits leaves its data behind, and no host hears of that. */
const INTERVAL_MS = 6 * 3_600_000;
/** A large pool's list of shares is costly for the gateway. */
const MIN_PAUSE_MS = 60_000;

type SharesOf = (pool: string, context: Context) => Promise<PoolShares>;

/** Has the driver delete the data in pools that no instance owns. An agent can't tell a release from an eviction. */
export class PoolPruner {
  readonly #driver: Driver;
  readonly #sharesOf: SharesOf;
  readonly #removed: Notifier;
  #isDue = false;

  constructor(driver: Driver, sharesOf: SharesOf, { clock }: Context) {
    this.#driver = driver;
    this.#sharesOf = sharesOf;
    this.#removed = new Notifier(clock);
  }

  noteRemoval({ host, allocations }: Label): void {
    if (allocatedHardware(host, allocations).pools.length === 0) return;
    this.#isDue = true;
    this.#removed.notify();
  }

  async run(context: Context): Promise<void> {
    const { clock, logger, random, signal } = context;
    for (;;) {
      if (!this.#isDue) await this.#removed.wait(signal, (0.5 + random()) * INTERVAL_MS);
      signal.throwIfAborted();
      this.#isDue = false;
      await this.#driver
        .prunePools?.((pool) => this.#sharesOf(pool, context), context)
        .catch(({ message: cause }: Error) => signal.aborted || logger.warn({ cause }, "can't prune the pools"));
      await new Notifier(clock).wait(signal, MIN_PAUSE_MS);
    }
  }
}
