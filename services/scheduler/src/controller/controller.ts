import type { Context } from '@berth/base';
import type { StateStore } from '@berth/state';
import { dependsOnInFlightClaims, type InFlightClaims } from '../claims/claim-protocol.ts';
import type { BackgroundDecision } from '../claims/decision.ts';
import type { SchedulingContext } from '../decisions/decide.ts';
import { BudgetedReconciler } from './reconciler.ts';
import { RelocationReconciler } from './relocations.ts';
import { ReservationValidator, reserveForWaits } from './reservations.ts';
import { WaitReconciler } from './wait-reconciler.ts';
import { explainWaits, placeWaits } from './waits.ts';

/**
 * Does the scheduling that no request asks for. It places waits, which are instances without a host, like Nomad's
 * blocked evaluations. It reserves capacity for long waits, and moves instances off draining or overloaded hosts. It is
 * level-triggered: it reconciles the state after every change, so a restart loses no work.
 */
export class Controller {
  readonly #inFlight: InFlightClaims;
  readonly #waitReconcilers: readonly WaitReconciler[];
  /** Runs interleaved with the requests, by priority. The other reconcilers run after each round. */
  readonly #waitPlacer: BudgetedReconciler;
  readonly #others: readonly BudgetedReconciler[];

  /** The controller watches the state until the context's signal aborts. */
  constructor(state: StateStore, scheduling: SchedulingContext, inFlight: InFlightClaims, context: Context) {
    const { fleet } = state;
    const placing = new WaitReconciler(fleet, placeWaits(scheduling, inFlight));
    const reserving = new WaitReconciler(fleet, reserveForWaits(scheduling, inFlight));
    const explaining = new WaitReconciler(fleet, explainWaits(scheduling, inFlight));
    this.#inFlight = inFlight;
    this.#waitReconcilers = [placing, reserving, explaining];
    this.#waitPlacer = new BudgetedReconciler(placing, context);
    this.#others = [
      new RelocationReconciler(scheduling, inFlight),
      new ReservationValidator(fleet, inFlight),
      reserving,
      explaining,
    ].map((reconciler) => new BudgetedReconciler(reconciler, context));
    for (const { entity } of fleet.workloads()) this.markChanged(entity.workload);
    state.watch(
      (entity) =>
        entity.type === 'wait' || entity.type === 'workload' ? this.markChanged(entity.workload) : this.wake(),
      context.signal,
    );
  }

  get hasWork(): boolean {
    return (
      !this.#inFlight.isBackgroundFull && (this.#waitPlacer.hasWork || this.#others.some(({ hasWork }) => hasWork))
    );
  }

  markChanged(workload: string): void {
    for (const reconciler of this.#waitReconcilers) reconciler.markChanged(workload);
    this.wake();
  }

  wake(): void {
    this.#waitPlacer.wake();
    for (const reconciler of this.#others) reconciler.wake();
  }

  startRound(hasRequests: boolean): void {
    this.#waitPlacer.startRound(hasRequests);
    for (const reconciler of this.#others) reconciler.startRound(hasRequests);
  }

  /**
   * Places the waits of at least this priority. Returns false if one of them, or a request of this priority, is
   * deferred until the claims in flight have their outcomes.
   */
  placeWaitsDownTo(priority: number): boolean {
    return this.#run(this.#waitPlacer, priority) && !this.#wouldOvertakeVictim(priority);
  }

  runOtherReconcilers(): void {
    for (const reconciler of this.#others) this.#run(reconciler, Number.NEGATIVE_INFINITY);
  }

  #run(reconciler: BudgetedReconciler, minPriority: number): boolean {
    while (!this.#inFlight.isBackgroundFull) {
      const decisions = reconciler.step(minPriority);
      if (!decisions) break;
      if (!decisions.every((decision) => this.#propose(decision))) return false;
    }
    return true;
  }

  /** Returns false, and undoes the decision, if it must be deferred. A `landing` is the claim that places a wait. */
  #propose(decision: BackgroundDecision): boolean {
    const { claim, tentative, subject, priority = Number.NEGATIVE_INFINITY } = decision;
    const mustDefer =
      (dependsOnInFlightClaims(claim) &&
        this.#inFlight.mustAwaitOutcomes(priority, this.#inFlight.conflictsOf(subject))) ||
      (claim.type === 'landing' && this.#wouldOvertakeVictim(priority));
    if (mustDefer) {
      tentative?.undo();
      this.markChanged(subject.workload);
    } else {
      this.#inFlight.proposeInBackground(decision);
    }
    return !mustDefer;
  }

  /** A victim whose eviction is in flight is not in the wait queue yet, but may belong ahead of this priority. */
  #wouldOvertakeVictim(priority: number): boolean {
    return Number.isFinite(priority) && this.#inFlight.isEvictingAtLeast(priority);
  }
}
