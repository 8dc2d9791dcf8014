import type { Context } from '@berth/runtime';
import type { Duty, Proposition } from './duty.ts';

/** While requests keep coming, a duty gets this share of the time, and may save up this much of it. */
const SHARE = 0.05;
const MOST_SAVED_MS = 200;
/** With no request to decide it works on regardless, but looks up this often. */
const IDLE_SLICE_MS = 5;

/** Runs a duty's passes within a budget of time, so that no amount of hopeless waiting starves the requests. */
export class Shift {
  readonly #duty: Duty;
  readonly #context: Context;
  #creditMs = MOST_SAVED_MS;
  #creditedAt: number;
  #isStale = true;
  #pass: 'over' | 'open' | 'out-of-time' = 'over';

  constructor(duty: Duty, context: Context) {
    this.#duty = duty;
    this.#context = context;
    this.#creditedAt = context.clock.now();
  }

  get hasWork(): boolean {
    return this.#isStale || this.#pass !== 'over';
  }

  /** Asks for another pass. */
  wake(): void {
    this.#isStale = true;
  }

  begin(isBusy: boolean): void {
    const now = this.#context.clock.now();
    const earned = Math.min(MOST_SAVED_MS, this.#creditMs + Math.max(0, now - this.#creditedAt) * SHARE);
    this.#creditMs = isBusy ? earned : Math.max(earned, IDLE_SLICE_MS);
    this.#creditedAt = now;
    // A pass that ran out of time is finished first, or those at its end would never have their turn.
    if (!this.#isStale || this.#pass === 'out-of-time' || this.#creditMs <= 0) return;
    [this.#isStale, this.#pass] = [false, 'open'];
    this.#timed(() => this.#duty.startPass());
  }

  /** The next step's propositions; undefined when there is nothing more to do for now. */
  step(priority: number): readonly Proposition[] | undefined {
    if (this.#pass === 'over') return undefined;
    if (this.#creditMs <= 0) {
      this.#pass = 'out-of-time';
      return undefined;
    }
    const propositions = this.#timed(() => this.#duty.step(priority));
    if (!propositions && priority === Number.NEGATIVE_INFINITY) this.#pass = 'over';
    return propositions;
  }

  #timed<Answer>(work: () => Answer): Answer {
    const { clock } = this.#context;
    const start = clock.now();
    const answer = work();
    this.#creditMs -= Math.min(MOST_SAVED_MS, Math.max(0, clock.now() - start));
    return answer;
  }
}
