import type { Fleet, InstanceEntity } from '@berth/state';
import { type FailedWork, TIMER_RETRY_MS } from '../transaction/failed-work.ts';
import type { Transaction } from '../transaction/transaction.ts';

/** After a scan, the next one waits a millisecond for this many instances. That keeps scans to 1% of the time. */
const INSTANCES_PER_MS = 1000;

/** An instance without a report within its grace period is assumed to have started. */
export function assumeStarted(instance: InstanceEntity, transaction: Transaction): void {
  transaction.put({ ...instance, state: 'running' });
}

/**
 * Ends the grace period of plain instances. A busy cell has hundreds of thousands that are starting, so they have no
 * timers: a scan of the fleet's columns finds those that are due.
 */
export class StartGrace {
  readonly #fleet: Fleet;
  readonly #failedWork: FailedWork;
  /** No instance that a scan has yet to handle was placed before this. */
  #earliest = Number.NEGATIVE_INFINITY;
  #pausedUntil = Number.NEGATIVE_INFINITY;
  #retryAt = Number.POSITIVE_INFINITY;
  /** A scan that didn't fit in one transaction. */
  #scan: Iterator<InstanceEntity, number> | undefined;

  constructor(fleet: Fleet, failedWork: FailedWork) {
    this.#fleet = fleet;
    this.#failedWork = failedWork;
  }

  get next(): number {
    if (this.#scan) return Number.NEGATIVE_INFINITY;
    return Math.max(this.#pausedUntil, Math.min(this.#earliest + this.#graceMs, this.#retryAt));
  }

  onChange({ state, claimedAt }: InstanceEntity): void {
    if (state === 'starting') this.#earliest = Math.min(this.#earliest, claimedAt);
  }

  expire(transaction: Transaction): void {
    const { time } = transaction;
    if (this.next > time) return;
    const scan = this.#scan ?? this.#startScan(time);
    this.#scan = scan;
    while (!transaction.isFull) {
      const { done, value } = scan.next();
      if (done) {
        this.#earliest = Math.min(this.#earliest, value);
        this.#pausedUntil = time + Math.floor(this.#fleet.instanceCount / INSTANCES_PER_MS);
        this.#scan = undefined;
        return;
      }
      const key = `instance ${value.instance} of ${value.workload}`;
      if (!this.#failedWork.runTimer('start', key, time, () => assumeStarted(value, transaction)))
        this.#retryAt = time + TIMER_RETRY_MS;
    }
  }

  #startScan(time: number): Iterator<InstanceEntity, number> {
    // Without the second term, rounding could leave the earliest instance due, yet never found.
    const isDue = this.#earliest + this.#graceMs <= time;
    const since = Math.max(time - this.#graceMs, isDue ? this.#earliest : Number.NEGATIVE_INFINITY);
    [this.#earliest, this.#retryAt] = [Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY];
    return this.#fleet.startingSince(since);
  }

  get #graceMs(): number {
    return this.#fleet.policy.startGraceSeconds * 1000;
  }
}
