import type { Fleet } from '@berth/state';
import { evacuate } from '../lifecycle/evictions.ts';
import type { Change, Transaction } from '../transaction/transaction.ts';
import { TimerHeap } from './timer-heap.ts';

/**
 * If more than one host and more than this share are down, the network is the likelier cause, and evacuation pauses.
 */
const MASS_OUTAGE_SHARE = 0.3;

/** Evacuates a host that has been down for `evacuateAfterSeconds`. It uses the clock of `HeartbeatMonitor`. */
export class EvacuationTimer {
  readonly #fleet: Fleet;
  readonly #now: () => number;
  readonly #down = new Set<string>();
  /** Ordered by start time rather than by deadline, so that a change of policy needs no reordering. */
  readonly #downSince = new TimerHeap();
  #wasPaused = false;
  #resumedAt = Number.NEGATIVE_INFINITY;

  constructor(fleet: Fleet, now: () => number) {
    this.#fleet = fleet;
    this.#now = now;
    for (const { name, root } of fleet.hosts.values()) this.#track(name, root.condition.down === true);
  }

  get nextInMs(): number {
    return this.#isPaused ? Number.POSITIVE_INFINITY : this.#downSince.next + this.#graceMs - this.#now();
  }

  onChange({ before, after }: Change): void {
    const condition = after ?? before;
    if (condition?.type !== 'condition') return;
    const isDown = after?.type === 'condition' && after.down === true && this.#fleet.hosts.has(after.provider);
    if (isDown !== this.#down.has(condition.provider)) this.#track(condition.provider, isDown);
  }

  expire(transaction: Transaction): void {
    if (this.#wasPaused && !this.#isPaused) this.#resumedAt = this.#now();
    this.#wasPaused = this.#isPaused;
    while (!this.#wasPaused && !transaction.isFull) {
      const name = this.#downSince.takeDue(this.#now() - this.#graceMs);
      if (name === undefined) return;
      this.#evacuate(name, transaction);
    }
  }

  #evacuate(name: string, transaction: Transaction): void {
    const host = this.#fleet.hosts.get(name);
    if (!host) return;
    // After a mass outage hosts come back one by one, so each gets extra time to send a heartbeat.
    const extraGraceMs = Math.min(this.#graceMs, Math.ceil((host.report.ttlSeconds ?? 0) * 1000));
    // The timers hold start times, so this one is backdated to expire at the end of the extra time.
    const from = this.#resumedAt + extraGraceMs - this.#graceMs;
    if (from > this.#now() - this.#graceMs) {
      this.#downSince.set(name, from);
      return;
    }
    transaction.patchCondition(name, { evacuated: true });
    evacuate([host.root], `has been down for over ${this.#graceMs / 1000} s`, transaction);
  }

  get #graceMs(): number {
    return Math.ceil((this.#fleet.policy.evacuateAfterSeconds ?? Number.POSITIVE_INFINITY) * 1000);
  }

  get #isPaused(): boolean {
    return this.#down.size > Math.max(1, this.#fleet.hosts.size * MASS_OUTAGE_SHARE);
  }

  #track(name: string, isDown: boolean): void {
    if (isDown) this.#down.add(name);
    else this.#down.delete(name);
    this.#downSince.set(name, isDown ? this.#now() : undefined);
  }
}
