import { Heap, type HeapItem } from '@berth/base';

interface Timer extends HeapItem {
  readonly key: string;
  time: number;
}

/** A set of timers, with at most one for each key. */
export class TimerHeap {
  readonly #byKey = new Map<string, Timer>();
  readonly #byTime = new Heap<Timer>((a, b) => (a.time === b.time ? a.key < b.key : a.time < b.time));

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

  /** Removes the earliest timer and returns its key, if it is due. */
  takeDue(now: number): string | undefined {
    const { first } = this.#byTime;
    if (!first || first.time > now) return undefined;
    this.set(first.key, undefined);
    return first.key;
  }
}
