import type { Context } from '@berth/base';
import type { BackgroundDecision } from '../claims/decision.ts';

/** One kind of background work. It runs in passes over the state, and each pass runs in small steps. */
export interface Reconciler {
  startPass(): void;
  /** Returns undefined when the pass has nothing left at `minPriority` or above. The state may change between steps. */
  step(minPriority: number): readonly BackgroundDecision[] | undefined;
}

/** While requests keep coming, a reconciler gets this share of the time, and may accumulate this much credit. */
const TIME_SHARE = 0.05;
const MAX_CREDIT_MS = 200;
/** With no requests to decide it runs regardless of credit, but yields this often. */
const IDLE_SLICE_MS = 5;

/** Runs a reconciler within a time budget, so that waits that can't be placed never starve new requests. */
export class BudgetedReconciler {
  readonly #reconciler: Reconciler;
  readonly #context: Context;
  #creditMs = MAX_CREDIT_MS;
  #creditedAt: number;
  #needsPass = true;
  #pass: 'finished' | 'running' | 'out-of-time' = 'finished';

  constructor(reconciler: Reconciler, context: Context) {
    this.#reconciler = reconciler;
    this.#context = context;
    this.#creditedAt = context.clock.now();
  }

  get hasWork(): boolean {
    return this.#needsPass || this.#pass !== 'finished';
  }

  /** Asks for another pass. */
  wake(): void {
    this.#needsPass = true;
  }

  startRound(hasRequests: boolean): void {
    const now = this.#context.clock.now();
    const earned = Math.min(MAX_CREDIT_MS, this.#creditMs + Math.max(0, now - this.#creditedAt) * TIME_SHARE);
    this.#creditMs = hasRequests ? earned : Math.max(earned, IDLE_SLICE_MS);
    this.#creditedAt = now;
    // A pass that ran out of time is finished first, or the items at its end would starve.
    if (!this.#needsPass || this.#pass === 'out-of-time' || this.#creditMs <= 0) return;
    [this.#needsPass, this.#pass] = [false, 'running'];
    this.#timed(() => this.#reconciler.startPass());
  }

  /** Returns the next step's decisions, or undefined when there is nothing more to do in this round. */
  step(minPriority: number): readonly BackgroundDecision[] | undefined {
    if (this.#pass === 'finished') return undefined;
    if (this.#creditMs <= 0) {
      this.#pass = 'out-of-time';
      return undefined;
    }
    const decisions = this.#timed(() => this.#reconciler.step(minPriority));
    if (!decisions && minPriority === Number.NEGATIVE_INFINITY) this.#pass = 'finished';
    return decisions;
  }

  #timed<T>(work: () => T): T {
    const { clock } = this.#context;
    const start = clock.now();
    const result = work();
    this.#creditMs -= Math.min(MAX_CREDIT_MS, Math.max(0, clock.now() - start));
    return result;
  }
}
