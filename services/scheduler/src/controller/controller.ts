import type { Definition } from '@berth/api';
import type { Context } from '@berth/base';
import { SpareRoom } from '@berth/engine';
import {
  type Changed,
  type Fleet,
  hardAffinitiesOf,
  type InstanceEntity,
  isHardAffinity,
  isWaitingBoot,
  membershipsOf,
  type StateStore,
} from '@berth/state';
import { dependsOnInFlightClaims, type InFlightClaims } from '../claims/claim-protocol.ts';
import type { BackgroundDecision } from '../claims/decision.ts';
import type { SchedulingContext } from '../decisions/decide.ts';
import { TAKES_NO_CAPACITY } from '../queue/pending-request.ts';
import { AutomaticRebalance } from './automatic-rebalance.ts';
import { BudgetHolds } from './budget-holds.ts';
import { ConsumerQueue } from './consumer-queue.ts';
import { LeavingInstances } from './leaving-instances.ts';
import { recordObstacles } from './obstacles.ts';
import { Placing } from './placing.ts';
import { RebalanceSteps } from './rebalance-steps.ts';
import { BudgetedReconciler, type Reconciler, TimeBudget } from './reconciler.ts';
import { RecoveryPlan } from './recovery-plan.ts';
import { ReservationValidator, reserveWhenDue } from './reservations.ts';
import { SheddingSelector } from './shedding.ts';

/** The queue yields to the event loop this often. It goes on before any request that is behind it. */
const MAX_SLICE_MS = 15;
/** Retries that fail again may take this share of the time from requests of a lower priority, and from the others. */
const RETRY_SHARE = { ahead: 0.5, level: 0.05 };
/** Each of the other reconcilers may take this share of the time from requests. */
const RECONCILER_SHARE = 0.02;

/** `deferred` waits for the outcomes of the claims in flight, and `unfinished` for the next round. */
export type QueueProgress = 'done' | 'deferred' | 'unfinished';

/**
 * Does the scheduling that no request asks for. Waits, failovers, drains and shedding share one queue, which takes
 * turns with the requests by priority. Beside that it reserves capacity for long waits, and records why something is
 * stuck. It is level-triggered: it reconciles the state after every change, so a restart loses no work.
 */
export class Controller {
  readonly #fleet: Fleet;
  readonly #inFlight: InFlightClaims;
  readonly #context: Context;
  readonly #leaving: LeavingInstances;
  readonly #plan: RecoveryPlan;
  readonly #placing: Placing;
  readonly #queues: readonly ConsumerQueue[];
  readonly #validator: ReservationValidator;
  readonly #others: BudgetedReconciler[];
  readonly #retries: Record<keyof typeof RETRY_SHARE, TimeBudget>;
  #needsPass = true;
  #isUnfinished = false;
  #knowsWhatLeaves = true;
  /** A new plan can't move a reservation that is in flight, and might take its room instead. */
  #awaitsReservations = false;

  /** The controller watches the state until the context's signal aborts. */
  constructor(
    state: StateStore,
    inFlight: InFlightClaims,
    scheduling: SchedulingContext,
    wakeLoop: () => void,
    context: Context,
  ) {
    const { fleet } = state;
    this.#fleet = fleet;
    this.#inFlight = inFlight;
    this.#context = context;
    this.#leaving = new LeavingInstances(fleet, (instances) => this.#onLeavingChanged(instances));
    this.#plan = new RecoveryPlan(scheduling);
    const holds = new BudgetHolds(fleet, this.#leaving, ({ workload }) => this.#placing.queue.markChanged(workload));
    this.#placing = new Placing(scheduling, inFlight, this.#leaving, this.#plan, holds);
    this.#validator = new ReservationValidator(scheduling, inFlight);
    const reserving = new ConsumerQueue(scheduling, this.#leaving, reserveWhenDue(scheduling, inFlight));
    const explaining = new ConsumerQueue(scheduling, this.#leaving, recordObstacles(scheduling, inFlight));
    // The restart plans must exist before a loss, whoever has placed the work.
    const planning: Reconciler = { startPass() {}, step: () => (SpareRoom.of(fleet).step() ? [] : undefined) };
    this.#queues = [this.#placing.queue, reserving, explaining];
    const steps = new RebalanceSteps(scheduling, inFlight);
    const onDue = (): void => {
      this.wake();
      wakeLoop();
    };
    this.#others = [
      new SheddingSelector(scheduling, this.#leaving),
      holds,
      this.#validator,
      reserving,
      explaining,
      planning,
      steps,
      new AutomaticRebalance(scheduling, onDue, context),
    ].map((reconciler) => new BudgetedReconciler(reconciler, new TimeBudget(RECONCILER_SHARE, context)));
    this.#retries = {
      ahead: new TimeBudget(RETRY_SHARE.ahead, context),
      level: new TimeBudget(RETRY_SHARE.level, context),
    };
    for (const entity of [...fleet.waits(), ...fleet.irregularInstances()]) this.#onChange(entity);
    state.watch((entity) => this.#onChange(entity), context.signal);
  }

  /** While requests are open, work whose budget is spent waits. The outcomes of their claims end that wait. */
  hasWork(hasRequests: boolean): boolean {
    const mayRetry = !hasRequests || !this.#retries.level.isSpent;
    return (
      (this.#needsPass && mayRetry) ||
      this.#isUnfinished ||
      this.#placing.queue.hasWork(mayRetry) ||
      this.#others.some((reconciler) => reconciler.hasWork(hasRequests))
    );
  }

  /** Whether the queue was cut short, and must go on before any request behind it. */
  get isUnfinished(): boolean {
    return this.#isUnfinished;
  }

  markChanged(workload: string): void {
    for (const queue of this.#queues) queue.markChanged(workload);
    this.wake();
  }

  wake(): void {
    this.#needsPass = true;
    for (const queue of this.#queues) queue.wake();
    for (const reconciler of this.#others) reconciler.wake();
  }

  startRound(hasRequests: boolean): void {
    const { queue } = this.#placing;
    this.#placing.startRound();
    const { clock } = this.#context;
    const deadline = clock.now() + MAX_SLICE_MS;
    this.#knowsWhatLeaves = this.#leaving.update(() => clock.now() <= deadline);
    this.#awaitsReservations = !this.#isUnfinished && !this.#leaving.isEmpty && this.#inFlight.isReservingMove;
    // A pass that was cut short is finished first, so that the requests behind it get their turn.
    if (!this.#isUnfinished) {
      this.#plan.clear();
      if (this.#needsPass) this.#needsPass = !this.#retries.level.charging(() => queue.startPass());
    }
    for (const budget of Object.values(this.#retries)) budget.startRound(hasRequests);
    for (const reconciler of this.#others) reconciler.startRound(hasRequests);
  }

  /** Works through the queue down to this priority. Unless it is `done`, no request of that priority may be decided. */
  placeDownTo(priority: number): QueueProgress {
    if (priority === TAKES_NO_CAPACITY) return 'done';
    const progress = this.#place(priority);
    this.#isUnfinished = progress === 'unfinished';
    return progress === 'done' && this.#wouldOvertakeVictim(priority) ? 'deferred' : progress;
  }

  runOtherReconcilers(): void {
    if (this.#isUnfinished) return;
    const { clock } = this.#context;
    const roundEnd = clock.now() + MAX_SLICE_MS;
    for (const [index, reconciler] of this.#others.entries()) {
      if (clock.now() > roundEnd) {
        // One step may overrun its share. Those that it has kept from running go first in the next round.
        this.#others.push(...this.#others.splice(0, index));
        return;
      }
      const deadline = clock.now() + MAX_SLICE_MS / this.#others.length;
      const mayGoOn = (): boolean => !this.#inFlight.isBackgroundFull && clock.now() <= deadline;
      while (mayGoOn() && reconciler.step()?.every((decision) => this.#propose(decision)));
    }
  }

  #place(priority: number): QueueProgress {
    const { clock } = this.#context;
    const { queue } = this.#placing;
    if (!this.#knowsWhatLeaves) return 'unfinished';
    if (!queue.hasWork()) return 'done';
    if (this.#awaitsReservations) return 'deferred';
    const deadline = clock.now() + MAX_SLICE_MS;
    const budgetOf = (own: number): TimeBudget =>
      this.#retries[Number.isFinite(priority) && own > priority ? 'ahead' : 'level'];
    for (let start = clock.now(); start <= deadline; start = clock.now()) {
      if (this.#inFlight.isBackgroundFull) return 'unfinished';
      const retried = queue.nextRetryPriority();
      const budget = retried === undefined ? undefined : budgetOf(retried);
      const decisions = queue.step(priority, !budget?.isSpent);
      if (!decisions) return 'done';
      if (decisions.length === 0) budget?.chargeSince(start);
      if (!decisions.every((decision) => this.#propose(decision))) return 'deferred';
    }
    return 'unfinished';
  }

  #onChange(entity: Changed): void {
    if (entity.type === 'instance' && 'host' in entity) this.#leaving.notice(entity);
    if (entity.type === 'condition') this.#validator.onConditionChanged();
    if (entity.type === 'workload' && entity.definition.groups) this.#retryGroupsOf(entity.definition);
    if (entity.type === 'wait' || entity.type === 'workload') this.markChanged(entity.workload);
    else this.wake();
  }

  /** A hard affinity group goes as one, so the release or the update of a member may let the others fit, or move. */
  #retryGroupsOf(definition: Definition): void {
    const { queue } = this.#placing;
    for (const group of hardAffinitiesOf(definition))
      for (const wait of this.#fleet.waitsInGroup(group)) if (!isWaitingBoot(wait)) queue.retry(wait.workload);
    const groups = this.#leaving.isEmpty ? [] : membershipsOf(definition);
    for (const group of groups.filter((each) => isHardAffinity(each) || each.maxMoving !== undefined))
      for (const member of this.#fleet.groups.instances(group))
        if (this.#leaving.has(member) && member.obstacle) queue.retry(member.workload);
  }

  #onLeavingChanged(instances: Iterable<InstanceEntity>): void {
    for (const instance of instances) {
      for (const queue of this.#queues) queue.markChanged(instance.workload);
      // An instance that can't move may still be shed, so its last failure no longer holds.
      if (instance.obstacle && this.#leaving.isToShed(instance)) this.#placing.queue.retry(instance.workload);
      if (instance.reservation) this.#validator.check(instance);
    }
  }

  /** Returns false, and undoes the decision, if it must be deferred. */
  #propose(decision: BackgroundDecision): boolean {
    const { claim, tentative, subjects, priority = Number.NEGATIVE_INFINITY, ceiling = priority } = decision;
    const mustDefer =
      (dependsOnInFlightClaims(claim) &&
        this.#inFlight.mustAwaitOutcomes(ceiling, this.#inFlight.conflictsOf(subjects[0]))) ||
      ((claim.type === 'landing' || claim.type === 'relocation') && this.#wouldOvertakeVictim(priority));
    if (mustDefer) {
      tentative?.undo();
      for (const { workload } of subjects) this.markChanged(workload);
    } else {
      this.#inFlight.proposeInBackground(decision);
    }
    return !mustDefer;
  }

  /** A victim whose eviction is in flight is not in the queue yet, but may belong ahead of this priority. */
  #wouldOvertakeVictim(priority: number): boolean {
    return Number.isFinite(priority) && this.#inFlight.isEvictingAtLeast(priority);
  }
}
