import type { Fleet } from '@berth/state';
import { evacuate } from '../lifecycle/evictions.ts';
import type { Change, Transaction } from '../transaction/transaction.ts';
import { TimerHeap } from './timer-heap.ts';

/** More hosts down than this share, and than one, says more about the network than about the hosts. */
const MASS_OUTAGE_SHARE = 0.3;

/** Treats a host as fenced once it has been down for long. Its time is that of `Silence`. */
export class EvacuationTimer {
  readonly #fleet: Fleet;
  readonly #now: () => number;
  readonly #down = new Set<string>();
  /** By the time from which each one's spell counts, so that a change of policy needs no new order. */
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
    const isDown =
      after?.type === 'condition' && after.down === true && this.#fleet.hosts.has(after.provider);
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
    // After an outage hosts come back one by one, so the last of them get the time to be heard too.
    const extraGraceMs = Math.min(this.#graceMs, Math.ceil((host.report.ttlSeconds ?? 0) * 1000));
    const from = this.#resumedAt + extraGraceMs - this.#graceMs;
    if (from > this.#now() - this.#graceMs) {
      this.#downSince.set(name, from);
      return;
    }
    transaction.patchCondition(name, { evacuated: true });
    evacuate(host.root, `${name} has been down for over ${this.#graceMs / 1000} s`, transaction);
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
