import type { Clock, Context } from '@berth/base';
import type { BackgroundDecision } from '../claims/decision.ts';

/** One kind of background work. It runs in passes over the state, and each pass runs in small steps. */
export interface Reconciler {
  startPass(): unknown;
  /** Returns undefined when the pass has nothing left at `minPriority` or above. The state may change between steps. */
  step(minPriority: number): readonly BackgroundDecision[] | undefined;
}

/** A budget may accumulate this much time, and a request may have to wait while all of that is spent. */
const MAX_CREDIT_MS = 50;
const MAX_CHARGE_MS = 200;
/** With no requests to decide, work runs regardless of credit, but yields this often. */
const IDLE_SLICE_MS = 5;

/** A share of the time, for work that must not starve new requests. */
export class TimeBudget {
  readonly #share: number;
  readonly #clock: Clock;
  #creditMs = MAX_CREDIT_MS;
  #creditedAt: number;

  constructor(share: number, { clock }: Context) {
    this.#share = share;
    this.#clock = clock;
    this.#creditedAt = clock.now();
  }

  get isSpent(): boolean {
    return this.#creditMs <= 0;
  }

  startRound(hasRequests: boolean): void {
    const now = this.#clock.now();
    const earned = Math.min(MAX_CREDIT_MS, this.#creditMs + Math.max(0, now - this.#creditedAt) * this.#share);
    this.#creditMs = hasRequests ? earned : Math.max(earned, IDLE_SLICE_MS);
    this.#creditedAt = now;
  }

  chargeSince(start: number): void {
    // The limit is for a clock that jumps.
    this.#creditMs -= Math.min(MAX_CHARGE_MS, Math.max(0, this.#clock.now() - start));
  }

  charging<T>(work: () => T): T {
    const start = this.#clock.now();
    const result = work();
    this.chargeSince(start);
    return result;
  }
}

/** Runs a reconciler's passes within a time budget. */
export class BudgetedReconciler {
  readonly #reconciler: Reconciler;
  readonly #budget: TimeBudget;
  #needsPass = true;
  #pass: 'finished' | 'running' = 'finished';

  constructor(reconciler: Reconciler, budget: TimeBudget) {
    this.#reconciler = reconciler;
    this.#budget = budget;
  }

  hasWork(hasRequests: boolean): boolean {
    return (this.#needsPass || this.#pass !== 'finished') && !(hasRequests && this.#budget.isSpent);
  }

  /** Asks for another pass. */
  wake(): void {
    this.#needsPass = true;
  }

  startRound(hasRequests: boolean): void {
    this.#budget.startRound(hasRequests);
    // A pass that was cut short is finished first, or the items at its end would starve.
    if (!this.#needsPass || this.#pass !== 'finished' || this.#budget.isSpent) return;
    [this.#needsPass, this.#pass] = [false, 'running'];
    this.#budget.charging(() => this.#reconciler.startPass());
  }

  /** Returns the next step's decisions, or undefined when there is nothing more to do in this round. */
  step(): readonly BackgroundDecision[] | undefined {
    if (this.#pass === 'finished' || this.#budget.isSpent) return undefined;
    const decisions = this.#budget.charging(() => this.#reconciler.step(Number.NEGATIVE_INFINITY));
    if (!decisions) this.#pass = 'finished';
    return decisions;
  }
}
