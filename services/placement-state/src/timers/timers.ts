import { Heap, type HeapItem } from '@berth/base';
import { type FailedWork, TIMER_RETRY_MS } from '../transaction/failed-work.ts';
import type { Transaction } from '../transaction/transaction.ts';

interface Timer extends HeapItem {
  readonly key: string;
  time: number;
}

/** A set of timers, with at most one for each key. */
export class Timers {
  readonly #kind: string;
  readonly #failedWork: FailedWork;
  readonly #byKey = new Map<string, Timer>();
  readonly #byTime = new Heap<Timer>((a, b) => (a.time === b.time ? a.key < b.key : a.time < b.time));

  constructor(kind: string, failedWork: FailedWork) {
    this.#kind = kind;
    this.#failedWork = failedWork;
  }

  get next(): number {
    return this.#byTime.first?.time ?? Number.POSITIVE_INFINITY;
  }

  /** Sets the key's timer, or cancels it if `time` is undefined. */
  set(key: string, time: number | undefined): void {
    const timer = this.#byKey.get(key);
    if (time !== undefined) {
      const moved = timer ?? { key, heapIndex: -1, time };
      moved.time = time;
      this.#byKey.set(key, moved);
      this.#byTime.put(moved);
    } else if (timer) {
      this.#byKey.delete(key);
      this.#byTime.remove(timer);
    }
  }

  /** Removes and runs the timers that are due at `now`, earliest first, until the transaction is full. */
  runDue(now: number, transaction: Transaction, onDue: (key: string) => void): void {
    while (!transaction.isFull && this.next <= now) {
      const { key } = this.#byTime.first as Timer;
      this.set(key, undefined);
      const hasRun = this.#failedWork.runTimer(this.#kind, key, transaction.time, () => {
        onDue(key);
        transaction.flushNotifications();
      });
      if (!hasRun) this.set(key, now + TIMER_RETRY_MS);
    }
  }
}
