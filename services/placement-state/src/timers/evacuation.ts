import { type ConditionEntity, type Fleet, type Host, isMassOutage, isOutOfService } from '@berth/state';
import { evacuate } from '../lifecycle/evictions.ts';
import type { FailedWork } from '../transaction/failed-work.ts';
import type { Change, Transaction } from '../transaction/transaction.ts';
import type { HeartbeatMonitor } from './heartbeat-monitor.ts';
import { Timers } from './timers.ts';

/** Evacuates a host that has been down for `evacuateAfterSeconds`. It uses the clock of `HeartbeatMonitor`. */
export class EvacuationTimer {
  readonly #fleet: Fleet;
  readonly #heartbeats: HeartbeatMonitor;
  readonly #outOfService = new Set<string>();
  /** When each of the other hosts that are down was marked so. */
  readonly #downSince = new Map<string, number>();
  /** Ordered by start time rather than by deadline, so that a change of policy needs no reordering. */
  readonly #timers: Timers;
  #wasPaused = false;
  #resumedAt = Number.NEGATIVE_INFINITY;

  constructor(fleet: Fleet, heartbeats: HeartbeatMonitor, failedWork: FailedWork) {
    this.#timers = new Timers('evacuation', failedWork);
    this.#fleet = fleet;
    this.#heartbeats = heartbeats;
    for (const each of fleet.conditions()) if (fleet.hosts.has(each.provider)) this.#track(each.provider, each);
  }

  get nextInMs(): number {
    return this.#wasPaused ? Number.POSITIVE_INFINITY : this.#timers.next + this.#graceMs - this.#heartbeats.now;
  }

  onChange({ before, after }: Change): void {
    const condition = after ?? before;
    if (condition?.type !== 'condition') return;
    this.#track(condition.provider, after && this.#fleet.hosts.has(condition.provider) ? condition : undefined);
  }

  expire(transaction: Transaction): void {
    this.#updatePause();
    if (this.#wasPaused) return;
    const latestStart = this.#heartbeats.now - this.#graceMs;
    this.#timers.runDue(latestStart, transaction, (name) => {
      const host = this.#fleet.hosts.get(name);
      if (!host) return;
      const together = this.#downTogetherWith(host);
      const start = Math.max(...together.map((each) => this.#startOfGrace(each)));
      if (start > latestStart) return this.#timers.set(name, start);
      for (const each of together) transaction.patchCondition(each.name, { evacuated: true });
      const roots = together.map(({ root }) => root);
      evacuate(roots, `has been down for over ${this.#graceMs / 1000} s`, transaction);
    });
  }

  #updatePause(): void {
    const hosts = this.#fleet.hosts.size - this.#outOfService.size;
    const isPaused = isMassOutage({ hosts, down: this.#downSince.size }, this.#fleet);
    if (this.#wasPaused && !isPaused) this.#resumedAt = this.#heartbeats.now;
    this.#wasPaused = isPaused;
  }

  /** The host, and the other ends of its moves if they went down within one `ttlSeconds` of it, or before it. */
  #downTogetherWith(host: Host): Host[] {
    const limit = (this.#downSince.get(host.name) ?? 0) + ttlMsOf(host);
    const ends = [...host.root.instances].flatMap((instance) =>
      instance.move ? [instance.host, instance.move.host] : [],
    );
    return [...new Set([host.name, ...ends])]
      .filter((name) => (this.#downSince.get(name) ?? Number.POSITIVE_INFINITY) <= limit)
      .flatMap((name) => this.#fleet.hosts.get(name) ?? []);
  }

  /** The timers hold start times, so extra time is given by moving the start. */
  #startOfGrace(host: Host): number {
    const downSince = this.#downSince.get(host.name) ?? 0;
    // After a mass outage hosts come back one by one, so each gets extra time to send a heartbeat.
    const afterPause = this.#resumedAt + Math.min(this.#graceMs, ttlMsOf(host));
    // A host that went silent with this one still looks up until its own timeout, and would receive its instances.
    const nextTimeout = Math.ceil(this.#heartbeats.now + this.#heartbeats.nextInMs);
    const afterOthers = nextTimeout < downSince + ttlMsOf(host) / 2 ? nextTimeout : Number.NEGATIVE_INFINITY;
    return Math.max(downSince, afterPause - this.#graceMs, afterOthers - this.#graceMs);
  }

  get #graceMs(): number {
    return Math.ceil((this.#fleet.policy.evacuateAfterSeconds ?? Number.POSITIVE_INFINITY) * 1000);
  }

  #track(name: string, condition: ConditionEntity | undefined): void {
    const isOut = condition !== undefined && isOutOfService(condition);
    if (isOut) this.#outOfService.add(name);
    else this.#outOfService.delete(name);
    const isDown = !isOut && condition?.down === true;
    if (isDown === this.#downSince.has(name)) return;
    if (isDown) this.#downSince.set(name, this.#heartbeats.now);
    else this.#downSince.delete(name);
    this.#timers.set(name, this.#downSince.get(name));
  }
}

function ttlMsOf({ report }: Host): number {
  return Math.ceil((report.ttlSeconds ?? 0) * 1000);
}
