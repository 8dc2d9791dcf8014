import { setImmediate } from 'node:timers/promises';
import type { Clock } from './context.ts';

const START = Date.UTC(2026, 0, 1);
/** More timers than this at one instant means that something spins. */
const MAX_TIMERS_PER_INSTANT = 100_000;

interface Timer {
  readonly at: number;
  readonly callback: () => void;
}

/** Time that passes only when it is told to. Whatever runs on it must wait on promises and on it alone. */
export class VirtualClock implements Clock {
  readonly #timers = new Set<Timer>();
  readonly #externalWork = new Set<Promise<unknown>>();
  #now = START;
  #firedThisInstant = 0;

  now(): number {
    return this.#now;
  }

  after(delayMs: number, callback: () => void): () => void {
    const timer = { at: this.#now + Math.max(delayMs, 0), callback };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  during<Value>(work: Promise<Value>): Promise<Value> {
    const ended: Promise<unknown> = Promise.allSettled([work]).then(() => this.#externalWork.delete(ended));
    this.#externalWork.add(ended);
    return work;
  }

  /** Lets everything happen that can without time passing. */
  settle(): Promise<void> {
    return this.advance(0);
  }

  /** Fires the timers that fall due, in order, and lets what each one starts finish before the next. */
  async advance(durationMs: number): Promise<void> {
    const end = this.#now + durationMs;
    this.#firedThisInstant = 0;
    do await this.#drainPromises();
    while (this.#fireNext(end));
    this.#moveTo(end);
  }

  /** Goes to the next timer and settles. False if there is none, so that nothing more can ever happen. */
  async step(): Promise<boolean> {
    const fired = this.#fireNext(Number.POSITIVE_INFINITY);
    await this.settle();
    return fired;
  }

  async #drainPromises(): Promise<void> {
    do {
      await Promise.all(this.#externalWork);
      // An immediate runs only once no promise is left to continue.
      await setImmediate();
    } while (this.#externalWork.size > 0);
  }

  #fireNext(latest: number): boolean {
    let next: Timer | undefined;
    for (const timer of this.#timers) if (!next || timer.at < next.at) next = timer;
    if (!next || next.at > latest) return false;
    this.#moveTo(next.at);
    if (++this.#firedThisInstant > MAX_TIMERS_PER_INSTANT)
      throw new Error('timers keep firing while no time passes');
    this.#timers.delete(next);
    next.callback();
    return true;
  }

  #moveTo(time: number): void {
    if (time > this.#now) [this.#now, this.#firedThisInstant] = [time, 0];
  }
}
