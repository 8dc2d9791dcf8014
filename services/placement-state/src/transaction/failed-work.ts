import { formatPosition, type Position } from '@berth/api';
import { LRUCache } from 'lru-cache';

const MAX_RECORDS = 1000;
/** Each failure costs a load of the ledger. After this many timers of one kind, the fault is taken to be the kind's. */
const MAX_TIMERS_OF_A_KIND = 5;
export const TIMER_RETRY_MS = 3_600_000;

/** The state machine threw on one input record or timer, so its state may be half changed and must be loaded again. */
export class WorkError extends Error {}

/** The input records and timers on which the state machine threw. It outlives the state, so none throws in a loop. */
export class FailedWork {
  readonly #records = new LRUCache<string, true>({ max: MAX_RECORDS });
  #timers: Array<{ readonly kind: string; readonly key: string; readonly retryAt: number }> = [];

  get timerCount(): number {
    return this.#timers.length;
  }

  /** Such a record is answered `invalid` without being applied. */
  hasRecord(position: Position): boolean {
    return this.#records.size > 0 && this.#records.has(formatPosition(position));
  }

  addRecord(position: Position, cause: unknown): WorkError {
    this.#records.set(formatPosition(position), true);
    return new WorkError(`failed on the record at ${formatPosition(position)}`, { cause });
  }

  /** Returns false, without running it, if the timer is set aside. Set it again for `TIMER_RETRY_MS` later. */
  runTimer(kind: string, key: string, now: number, work: () => void): boolean {
    if (this.#timers.length > 0) {
      this.#timers = this.#timers.filter(({ retryAt }) => retryAt > now);
      const ofKind = this.#timers.filter((timer) => timer.kind === kind);
      if (ofKind.length >= MAX_TIMERS_OF_A_KIND || ofKind.some((timer) => timer.key === key)) return false;
    }
    try {
      work();
      return true;
    } catch (cause) {
      this.#timers.push({ kind, key, retryAt: now + TIMER_RETRY_MS });
      throw new WorkError(`failed on the ${kind} timer of ${key}, which is set aside for an hour`, { cause });
    }
  }
}
