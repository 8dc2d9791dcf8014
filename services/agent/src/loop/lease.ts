import { type Context, Notifier } from '@berth/base';

/** Timers stand still while a machine is suspended, so the time is also checked this often. */
const CHECK_INTERVAL_MS = 5000;
/** The longest time that is kept free for stopping the instances. */
const MAX_MARGIN_MS = 60_000;

export interface LeaseOptions {
  /** In milliseconds. It never jumps. */
  readonly now: () => number;
  /** As an earlier run of the agent knew it. */
  readonly evacuateAfterSeconds?: number | undefined;
  /** Called after each change, with the time in which all instances must be killed unless there is another call. */
  readonly onChange: (terms: { killInMs: number; evacuateAfterSeconds: number } | undefined) => void;
}

/**
 * The time for which the cell is sure not to place this agent's instances elsewhere. It marks a host down `ttlSeconds`
 * after its last report, and evacuates it `evacuateAfterSeconds` later. Here that is counted from when the last
 * answered report was sent, which is earlier. The margin before that deadline is a third of the time, up to a minute:
 * the instances get its first third to shut down, and a watchdog kills what is left at its middle.
 */
export class Lease {
  readonly #options: LeaseOptions;
  readonly #changed: Notifier;
  #evacuateAfterSeconds: number | undefined;
  #ttlSeconds = Number.POSITIVE_INFINITY;
  /** Undefined until a report is answered, and again after the lease was lost. */
  #sentAt: number | undefined;

  constructor(options: LeaseOptions, { clock }: Context) {
    this.#options = options;
    this.#evacuateAfterSeconds = options.evacuateAfterSeconds;
    this.#changed = new Notifier(clock);
  }

  /** Infinite in a cell that doesn't evacuate. */
  get leftMs(): number {
    if (this.#sentAt === undefined) return 0;
    return Math.max(0, this.#sentAt + this.#lengthMs - this.#marginMs - this.#options.now());
  }

  get graceMs(): number {
    return this.#marginMs / 3;
  }

  get #lengthMs(): number {
    return (this.#ttlSeconds + (this.#evacuateAfterSeconds ?? Number.POSITIVE_INFINITY)) * 1000;
  }

  get #marginMs(): number {
    return Math.min(this.#lengthMs / 3, MAX_MARGIN_MS);
  }

  /** A lease that has run out is not extended: its instances stop first, as they may be running elsewhere by now. */
  renew(sentAt: number, ttlSeconds: number): void {
    if (this.#sentAt !== undefined && this.leftMs === 0) return;
    [this.#sentAt, this.#ttlSeconds] = [sentAt, ttlSeconds];
    this.#announce();
  }

  /**
   * The cell has answered, and refused the reports, as after a rename. That extends nothing, and an earlier run's
   * watchdog stays as it is. But the agent must get to read the assignments, to learn whether another machine is the
   * host.
   */
  beginUnconfirmed(sentAt: number, ttlSeconds: number): void {
    if (this.#sentAt === undefined) [this.#sentAt, this.#ttlSeconds] = [sentAt, ttlSeconds];
    this.#changed.notify();
  }

  setEvacuation(seconds: number | undefined): void {
    if (seconds === this.#evacuateAfterSeconds) return;
    this.#evacuateAfterSeconds = seconds;
    this.#announce();
  }

  /** All instances have stopped, so the next answered report begins a new lease. */
  end(): void {
    this.#sentAt = undefined;
    this.#announce();
  }

  untilHeld(signal: AbortSignal): Promise<void> {
    return this.#changed.until(() => this.#sentAt !== undefined, signal);
  }

  async untilLost(signal: AbortSignal): Promise<void> {
    while (this.leftMs > 0 && !signal.aborted)
      await this.#changed.wait(signal, Math.min(this.leftMs, CHECK_INTERVAL_MS));
  }

  #announce(): void {
    const evacuateAfterSeconds = this.#evacuateAfterSeconds;
    const killInMs = this.leftMs + this.#marginMs / 2;
    const applies = this.#sentAt !== undefined && evacuateAfterSeconds !== undefined && Number.isFinite(killInMs);
    this.#options.onChange(applies ? { killInMs, evacuateAfterSeconds } : undefined);
    this.#changed.notify();
  }
}
