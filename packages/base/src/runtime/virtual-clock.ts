import { setImmediate } from 'node:timers/promises';
import type { Clock } from './context.ts';

const START = Date.UTC(2026, 0, 1);
/** More timers than this without time passing means a busy loop. */
const MAX_TIMERS_PER_INSTANT = 100_000;

interface Timer {
  readonly at: number;
  readonly callback: () => void;
}

/**
 * A clock for simulations and tests, whose time passes only in `advance` and `step`. Code that runs on it must wait
 * only for promises and this clock's timers.
 */
export class VirtualClock implements Clock {
  readonly #timers = new Set<Timer>();
  readonly #externalWork = new Set<Promise<unknown>>();
  #now: number;
  #firedThisInstant = 0;

  constructor(start = START) {
    this.#now = start;
  }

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

  /** Runs everything that can run without time passing. */
  settle(): Promise<void> {
    return this.advance(0);
  }

  /** Fires the timers that become due, in order. The work that one timer starts finishes before the next fires. */
  async advance(durationMs: number): Promise<void> {
    const end = this.#now + durationMs;
    this.#firedThisInstant = 0;
    do await this.#drainPromises();
    while (this.#fireNext(end));
    this.#moveTo(end);
  }

  /** Jumps to the next timer and runs it. Returns false if there is no timer, so nothing more can happen. */
  async step(): Promise<boolean> {
    const fired = this.#fireNext(Number.POSITIVE_INFINITY);
    await this.settle();
    return fired;
  }

  async #drainPromises(): Promise<void> {
    do {
      await Promise.all(this.#externalWork);
      // An immediate runs only after all pending promise callbacks have run.
      await setImmediate();
    } while (this.#externalWork.size > 0);
  }

  #fireNext(latest: number): boolean {
    let next: Timer | undefined;
    for (const timer of this.#timers) if (!next || timer.at < next.at) next = timer;
    if (!next || next.at > latest) return false;
    this.#moveTo(next.at);
    if (++this.#firedThisInstant > MAX_TIMERS_PER_INSTANT) throw new Error('timers keep firing while no time passes');
    this.#timers.delete(next);
    next.callback();
    return true;
  }

  #moveTo(time: number): void {
    if (time > this.#now) [this.#now, this.#firedThisInstant] = [time, 0];
  }
}
