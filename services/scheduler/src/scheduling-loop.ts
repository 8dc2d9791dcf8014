import { formatPosition, type LogFields, logFieldsOf, logFieldsOfMessage, type Reason } from '@berth/api';
import type { Context } from '@berth/base';
import { SlicedSearch, SliceEnded } from '@berth/engine';
import { type LedgerFollower, needsClaim } from '@berth/state';
import { type ClaimOutcome, type InFlightClaims, needsFreshState } from './claims/claim-protocol.ts';
import { type Decision, invalidDecision } from './claims/decision.ts';
import type { Controller } from './controller/controller.ts';
import { planAffinityBoots } from './decisions/affinity-boots.ts';
import type { BatchPlanner } from './decisions/batch-planner.ts';
import { decide, type SchedulingContext } from './decisions/decide.ts';
import { evictionCeilingFor, type PendingRequest, TAKES_NO_CAPACITY } from './queue/pending-request.ts';
import { restAfter, restLeft } from './queue/queue-order.ts';
import type { SchedulingQueue } from './queue/scheduling-queue.ts';

const MAX_ROUND_REQUESTS = 1000;
/** After this many searches that the fleet's changes have outdated, the next one runs in one step. */
const MAX_RESTARTS = 2;
const INTERNAL_ERROR: Reason = {
  code: 'invalid',
  message: 'Berth failed on this request; the log of its scheduler has the cause',
};

export interface SchedulingLoopDeps {
  readonly follower: LedgerFollower;
  readonly queue: SchedulingQueue;
  readonly inFlight: InFlightClaims;
  readonly scheduling: SchedulingContext;
  readonly planner: BatchPlanner;
  /** Only the scheduler that holds partition 0 of `requests` runs the controller. */
  readonly controller: Controller | undefined;
  readonly maxBlockingMs: number;
  readonly onSettled: (durationMs: number) => void;
  readonly onConflict: () => void;
}

/** A decision that needs another slice. */
interface UnfinishedDecision {
  readonly search: SlicedSearch;
  /** How many of its attempts the fleet's changes have outdated. */
  readonly restarts: number;
  /** The last commit when its present attempt began, and whether claims in flight could then have freed capacity. */
  readonly start?: { readonly sequence: number | undefined; readonly mayGainCapacity: boolean };
}

/** `deferred` waits for the outcomes of the claims in flight, and `unfinished` for its caller's next turn. */
type StepOutcome = 'done' | 'deferred' | 'unfinished';

/** Repeats three steps: handle the outcomes of earlier claims, decide a round of requests, and send the new claims. */
export class SchedulingLoop {
  readonly #deps: SchedulingLoopDeps;
  /** The next decision depends on claims in flight. Nothing may overtake it, so the loop waits for their outcomes. */
  #awaitsOutcomes = false;
  /** A solver batch is formed only once the requests that are already in the log have been read. */
  #awaitsBacklog = false;
  #restsUntil = 0;
  readonly #unfinished = new Map<PendingRequest, UnfinishedDecision>();

  constructor(deps: SchedulingLoopDeps) {
    this.#deps = deps;
  }

  async run(context: Context): Promise<void> {
    const { follower, queue, inFlight, planner, controller } = this.#deps;
    const stopListening = follower.progress.listen(() => queue.changed.notify());
    try {
      for (;;) {
        while (follower.isMidChange && !context.signal.aborted) await follower.progress.wait(context.signal);
        context.signal.throwIfAborted();
        if (inFlight.hasOutcome) {
          // A rejected claim frees its tentative capacity without changing any entity that the controller watches.
          controller?.wake();
          for (const outcome of inFlight.takeOutcomes()) this.#handle(outcome, context);
        }
        this.#awaitsOutcomes &&= !inFlight.isEmpty;
        if (!this.#awaitsOutcomes) this.#runRound(context);
        this.#awaitsBacklog &&= queue.hasBacklog;
        const isBlocked = this.#awaitsOutcomes || this.#awaitsBacklog || planner.isSolving || inFlight.isBackgroundFull;
        if (inFlight.hasUnsent) await inFlight.send(context);
        else if (!inFlight.hasOutcome)
          await queue.changed.wait(context.signal, isBlocked ? undefined : this.#idleMs(context));
      }
    } finally {
      stopListening();
      planner.batch?.undoDryRun();
      inFlight.abandon();
    }
  }

  /** Undefined if there is nothing to do until something changes. */
  #idleMs({ clock }: Context): number | undefined {
    const { queue, controller } = this.#deps;
    // While requests wait for their callers' turns, the controller's work behind them waits too.
    const isDue = queue.hasSchedulable ? controller?.isUnfinished : controller?.hasWork(queue.size > 0);
    const ownRestMs = queue.hasSchedulable ? 0 : restLeft(this.#restsUntil, clock.now());
    const ms = isDue ? ownRestMs : queue.msUntilRound();
    return Number.isFinite(ms) ? ms : undefined;
  }

  #handle(outcome: ClaimOutcome, { clock, logger }: Context): void {
    const { queue, controller, onSettled, onConflict } = this.#deps;
    switch (outcome.type) {
      case 'settled':
        queue.remove(outcome.request);
        onSettled(Math.max(0, clock.now() - outcome.request.enqueuedAt));
        break;
      case 'conflict':
        outcome.request.conflicts += 1;
        onConflict();
        queue.turns.setInFlight(outcome.request);
        logger.debug({ ...requestLogFields(outcome.request), losses: outcome.request.conflicts }, 'lost its claim');
        queue.requeue([outcome.request]);
        break;
      case 'reconcile':
        controller?.markChanged(outcome.subject.workload);
    }
  }

  /** After a long round in which only the controller ran, and found nothing, new requests get time to be read. */
  #runRound(context: Context): void {
    const { queue, inFlight } = this.#deps;
    const [start, isIdle] = [context.clock.now(), !queue.hasSchedulable];
    if (isIdle && restLeft(this.#restsUntil, start) > 0 && !this.#deps.planner.batch) return;
    this.#decideRound(context);
    const now = context.clock.now();
    if (isIdle && !inFlight.hasUnsent) this.#restsUntil = now + restAfter(now - start);
  }

  /** Decides the schedulable requests in order, until a caller's turn ends. The rest go back to the queue. */
  #decideRound(context: Context): void {
    const { queue, inFlight, planner, maxBlockingMs } = this.#deps;
    const { clock } = context;
    let deadline = clock.now() + maxBlockingMs;
    this.#deps.scheduling.fleet.time = clock.now();
    planner.startSolving();
    this.#activeController?.startRound(queue.size > 0);
    const { requests, heldPriority } = queue.takeRound();
    let done = 0;
    for (let isTurnOver = false; !isTurnOver && done < requests.length && done < MAX_ROUND_REQUESTS; ) {
      const pending = requests[done] as PendingRequest;
      if (planner.batch?.awaitsPlan && pending.priority !== TAKES_NO_CAPACITY) break;
      // The controller's queue holds workloads that arrived earlier, so they go before a request of the same priority.
      if (!this.#runQueueDownTo(pending.priority) || this.#tryStartSolverBatch(requests, done)) break;
      const start = clock.now();
      if (done === 0) deadline = start + maxBlockingMs;
      const outcome = this.#step(requests, done, context);
      const now = clock.now();
      // Once an attempt has been outdated, the next one needs a fleet that stands still.
      const mayBePassed = outcome === 'unfinished' && this.#unfinished.get(pending)?.restarts === 0;
      isTurnOver = queue.turns.charge(pending, Math.max(0, now - start), now, mayBePassed) || now > deadline;
      // The outcomes may have come between its slices.
      this.#awaitsOutcomes = outcome === 'deferred' && !inFlight.isEmpty;
      if (outcome === 'deferred' || outcome === 'unfinished') break;
      done += 1;
    }
    if (done < requests.length) queue.requeue(requests.slice(done));
    else this.#runQueueDownTo(heldPriority);
    this.#activeController?.runOtherReconcilers();
  }

  /** Returns whether a request of this priority may be decided now. */
  #runQueueDownTo(priority: number): boolean {
    const progress = this.#activeController?.placeDownTo(priority) ?? 'done';
    this.#awaitsOutcomes = progress === 'deferred';
    return progress === 'done';
  }

  /**
   * The controller pauses while it could take capacity that the solver is planning with, or see a dry run's changes.
   */
  get #activeController(): Controller | undefined {
    const { batch } = this.#deps.planner;
    return batch?.awaitsPlan || batch?.isDryRun ? undefined : this.#deps.controller;
  }

  /**
   * Returns true if the request at `first` goes to the solver with others. If claims in flight may free capacity,
   * solving starts after their outcomes.
   */
  #tryStartSolverBatch(requests: readonly PendingRequest[], first: number): boolean {
    const { queue, planner } = this.#deps;
    const members = planner.selectMembers(requests, first);
    if (!members) return false;
    this.#awaitsBacklog = queue.hasBacklog;
    if (this.#awaitsBacklog) return true;
    planner.startSolverBatch(members);
    this.#awaitsOutcomes = members.some((pending) => this.#mayGainCapacity(pending));
    return true;
  }

  /** Runs one slice of the decision of the request at `index`, and proposes its claim if that finishes it. */
  #step(requests: PendingRequest[], index: number, context: Context): StepOutcome {
    const { follower, queue, inFlight } = this.#deps;
    const pending = requests[index] as PendingRequest;
    const earlier = this.#unfinished.size > 0 ? this.#unfinished.get(pending) : undefined;
    if (earlier) this.#unfinished.delete(pending);
    if (needsClaim(follower.state.settledOffsets(pending.source.partition), pending.source)) {
      const sequence = follower.state.commit?.sequence;
      const mayGainCapacity = this.#mayGainCapacity(pending);
      const own: UnfinishedDecision = earlier ?? { search: new SlicedSearch(context.clock), restarts: 0 };
      const start = own.start ?? { sequence, mayGainCapacity };
      const decision = this.#search(own.search, start.mayGainCapacity, requests, index, context);
      if (decision === 'unfinished') {
        this.#unfinished.set(pending, { ...own, start });
        return decision;
      }
      if (!decision) {
        if (earlier) this.#restart(pending, own.search, own.restarts);
        return 'deferred';
      }
      // Capacity may have come free where the search had already looked. Its caches make the next one much shorter.
      const hasChanged = start.sequence !== sequence || mayGainCapacity !== start.mayGainCapacity;
      if (hasChanged && !pending.isInDryBatch && needsFreshState(decision.claim)) {
        decision.tentative?.undo();
        this.#restart(pending, own.search, own.restarts + 1);
        return 'unfinished';
      }
      const { claim } = decision;
      if (context.logger.isLevelEnabled('debug'))
        context.logger.debug({ ...logFieldsOf(claim), ...requestLogFields(pending), decision: claim.type }, 'decided');
      inFlight.propose(decision, pending);
      queue.turns.setInFlight(pending, claim);
    } else {
      queue.remove(pending);
    }
    // After a conflict it is decided again by itself, without the plan.
    [pending.plannedPlacements, pending.plannedVictims] = [undefined, undefined];
    pending.solverBatch?.remove(pending);
    return 'done';
  }

  #restart(pending: PendingRequest, search: SlicedSearch, restarts: number): void {
    search.restart({ isLastAttempt: restarts >= MAX_RESTARTS });
    this.#unfinished.set(pending, { search, restarts });
  }

  /** Undefined if the decision must wait for the claims in flight. */
  #search(
    search: SlicedSearch,
    mayGainCapacity: boolean,
    requests: PendingRequest[],
    index: number,
    { logger }: Context,
  ): Decision | 'unfinished' | undefined {
    const { scheduling } = this.#deps;
    const pending = requests[index] as PendingRequest;
    const work = (): Decision | undefined =>
      planAffinityBoots(requests, index, scheduling, mayGainCapacity)
        ? decide(pending, scheduling, mayGainCapacity)
        : undefined;
    try {
      return scheduling.engine.within(search, work);
    } catch (error) {
      if (error instanceof SliceEnded) return 'unfinished';
      logger.error({ err: error, ...requestLogFields(pending) }, 'failed on a request');
      return invalidDecision(pending, INTERNAL_ERROR);
    }
  }

  /** Whether the outcome of a claim in flight could give the request free capacity, or a better victim. */
  #mayGainCapacity(pending: PendingRequest): boolean {
    const { queue, inFlight, scheduling } = this.#deps;
    if (inFlight.isEmpty) return false;
    return (
      queue.hasEarlierFreeingRequest(pending) ||
      inFlight.mustAwaitOutcomes(evictionCeilingFor(pending, scheduling.fleet), pending.conflicts)
    );
  }
}

function requestLogFields({ parsed, source }: PendingRequest): LogFields {
  const position = formatPosition({ topic: 'requests', ...source });
  return logFieldsOfMessage(parsed.ok ? parsed.message : parsed.label, position);
}
