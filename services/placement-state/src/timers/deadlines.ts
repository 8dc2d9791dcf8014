import type { Policy } from '@berth/api';
import {
  type Consumer,
  type Entity,
  entityKey,
  instanceNumbersOf,
  isBootWaiting,
  isPlainInstance,
  parseEntityKey,
  type StateStore,
  type WaitEntity,
  type Workload,
  type WorkloadEntity,
  workloadKey,
} from '@berth/state';
import { deleteWorkloadIfEmpty, releaseInstances } from '../lifecycle/instances.ts';
import { reliefExpiryTime } from '../lifecycle/load.ts';
import { maintenanceExpiryTime } from '../lifecycle/maintenance.ts';
import { undoMove } from '../lifecycle/moves.ts';
import { endPendingStops, nextStopTime } from '../lifecycle/pending-stops.ts';
import { expireRebalance, rebalanceDeadline } from '../lifecycle/rebalances.ts';
import { expireFailedAttempts, nextRetryTime } from '../lifecycle/retries.ts';
import { expireHostFailures, nextHostFailureTime } from '../reports/host-failures.ts';
import { keepConflicts, nextConflictTime } from '../reports/machine-identities.ts';
import type { FailedWork } from '../transaction/failed-work.ts';
import type { Receipts } from '../transaction/receipts.ts';
import { releasedResult, timedOut } from '../transaction/results.ts';
import type { Change, Transaction } from '../transaction/transaction.ts';
import { markStable, stableTime } from './flapping.ts';
import { assumeStarted, StartGrace } from './start-grace.ts';
import { Timers } from './timers.ts';

const NEVER = Number.POSITIVE_INFINITY;
const MIN_RESERVATION_MS = 60_000;

/**
 * The timers for durations, bookings, starting instances, waits, moves, failures, pending stops and flapping hosts. Each is derived from the
 * state, so a restart loses none.
 */
export class Deadlines {
  readonly #state: StateStore;
  readonly #receipts: Receipts;
  readonly #timers: Timers;
  readonly #moveTimers: Timers;
  readonly #startGrace: StartGrace;

  constructor(state: StateStore, receipts: Receipts, failedWork: FailedWork) {
    this.#timers = new Timers('deadline', failedWork);
    this.#moveTimers = new Timers('move', failedWork);
    this.#startGrace = new StartGrace(state.fleet, failedWork);
    this.#state = state;
    this.#receipts = receipts;
    this.#scheduleAll();
  }

  get next(): number {
    return Math.min(this.#timers.next, this.#startGrace.next);
  }

  get nextMove(): number {
    return this.#moveTimers.next;
  }

  onChange(key: string, { before, after }: Change): void {
    if ((after ?? before)?.type === 'policy') this.#scheduleAll();
    else this.#schedule(key, after);
    if (after?.type === 'instance') this.#startGrace.onChange(after);
  }

  expire(transaction: Transaction): void {
    this.#runDue(this.#timers, transaction, (entity) => this.#onDeadline(entity, transaction));
    this.#startGrace.expire(transaction);
  }

  /** Call it only when caught up on `reports`, because the confirmation of a move may be in the backlog. */
  expireMoves(transaction: Transaction): void {
    const { moveTimeoutSeconds } = transaction.fleet.policy;
    this.#runDue(this.#moveTimers, transaction, (entity) => {
      if (entity.type !== 'instance') return;
      const message = `the move was undone: ${entity.move?.host} did not confirm it within ${moveTimeoutSeconds} s`;
      undoMove(entity, { code: 'timeout', message }, transaction);
    });
  }

  /** An entity has one timer, for its earliest deadline. Each change sets it again, so the others follow. */
  #onDeadline(entity: Entity, transaction: Transaction): void {
    if (entity.type === 'condition') {
      if (nextStopTime(entity) <= transaction.time)
        endPendingStops(entity.provider, ({ until }) => until <= transaction.time, transaction);
      else if (stableTime(entity) <= transaction.time) markStable(entity, transaction);
      else if (nextConflictTime(entity) <= transaction.time)
        keepConflicts(entity.provider, ({ until }) => until > transaction.time, transaction);
      else if (maintenanceExpiryTime(entity) <= transaction.time)
        transaction.patchCondition(entity.provider, { maintenance: undefined });
      else expireHostFailures(entity, transaction);
    } else if (entity.type === 'rebalance') {
      expireRebalance(entity, transaction);
    } else if (entity.type === 'workload') {
      expireWorkload(entity, transaction);
    } else if (entity.type === 'instance' || entity.type === 'wait') {
      if (nextRetryTime(entity) <= transaction.time) expireFailedAttempts(entity, transaction);
      else if (entity.type === 'wait') this.#onWaitDeadline(entity, transaction);
      else if (reservationReviewTime(entity, transaction.fleet.policy) <= transaction.time)
        transaction.put({ ...entity, due: true });
      else if (reliefExpiryTime(entity) <= transaction.time) transaction.put({ ...entity, relieves: undefined });
      else assumeStarted(entity, transaction);
    }
  }

  #onWaitDeadline(wait: WaitEntity, transaction: Transaction): void {
    const { workload, until = NEVER } = wait;
    if (wait.startAt !== undefined) {
      transaction.put({ ...wait, startAt: undefined });
      return;
    }
    if (transaction.time < until) {
      transaction.put({ ...wait, due: true });
      return;
    }
    this.#receipts.markRefused(transaction.fleet.entity(workload) as WorkloadEntity, 'timeout', transaction);
    transaction.notifyOwner(workload, timedOut(wait, wait.obstacle ?? wait.reason));
    transaction.remove(wait);
    deleteWorkloadIfEmpty(workload, transaction);
  }

  #runDue(timers: Timers, transaction: Transaction, onDue: (entity: Entity) => void): void {
    timers.runDue(transaction.time, transaction, (key) => {
      const entity = this.#state.get(parseEntityKey(key));
      if (entity) onDue(entity);
    });
  }

  #scheduleAll(): void {
    const { fleet } = this.#state;
    for (const entities of [fleet.conditions(), fleet.waits(), fleet.irregularInstances(), fleet.rebalances.all])
      for (const entity of entities) this.#schedule(entityKey(entity), entity);
    for (const [workload, endsAt] of fleet.endTimes) this.#timers.set(workloadKey(workload), endsAt);
  }

  #schedule(key: string, entity: Entity | undefined): void {
    const { policy } = this.#state.fleet;
    const move = entity?.type === 'instance' && !entity.move?.startsAfter ? entity.move : undefined;
    const deadline = entity ? deadlineOf(entity, policy) : NEVER;
    this.#timers.set(key, deadline === NEVER ? undefined : deadline);
    this.#moveTimers.set(key, move && move.claimedAt + policy.moveTimeoutSeconds * 1000);
  }
}

function expireWorkload({ workload: key, definition }: WorkloadEntity, transaction: Transaction): void {
  const workload = transaction.fleet.workload(key) as Workload;
  const instances = instanceNumbersOf(workload);
  const message = isBootWaiting(workload)
    ? 'its booked time ended before it could be placed'
    : `its duration of ${definition.durationSeconds} s has ended`;
  transaction.notifyOwner(key, { ...releasedResult(workload, instances), reason: { code: 'expired', message } });
  releaseInstances(workload, instances, transaction);
}

function deadlineOf(entity: Entity, policy: Policy): number {
  switch (entity.type) {
    case 'instance': {
      if (isPlainInstance(entity)) return NEVER;
      const graceEnd =
        entity.state === 'starting' && !entity.startsAfter ? entity.claimedAt + policy.startGraceSeconds * 1000 : NEVER;
      return Math.min(graceEnd, reservationReviewTime(entity, policy), nextRetryTime(entity), reliefExpiryTime(entity));
    }
    case 'condition':
      return Math.min(
        nextHostFailureTime(entity, policy.setAsideSeconds),
        stableTime(entity),
        nextStopTime(entity),
        nextConflictTime(entity),
        maintenanceExpiryTime(entity),
      );
    case 'rebalance':
      return rebalanceDeadline(entity, policy);
    case 'workload':
      return entity.endsAt ?? NEVER;
    case 'wait':
      return (
        entity.startAt ?? Math.min(entity.until ?? NEVER, reservationReviewTime(entity, policy), nextRetryTime(entity))
      );
    default:
      return NEVER;
  }
}

/** A reservation is reviewed when the wait's age has doubled, so eventually even a slow host has time to empty. */
function reservationReviewTime(consumer: Consumer, { reserveAfterSeconds }: Policy): number {
  const { due, obstacle, reservation } = consumer;
  if (due || (consumer.type === 'instance' && !obstacle)) return NEVER;
  const since = consumer.type === 'wait' ? consumer.since : (consumer.stuckSince ?? consumer.claimedAt);
  const first = since + reserveAfterSeconds * 1000;
  if (!reservation) return first;
  const { madeAt, expectedStart = NEVER } = reservation;
  const doubled = Math.max(first, madeAt + Math.max(madeAt - since, MIN_RESERVATION_MS));
  return Math.min(doubled, Math.max(madeAt, expectedStart) + MIN_RESERVATION_MS);
}
