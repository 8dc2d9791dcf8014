import type { Fleet, ProviderEntity } from '@berth/state';
import { noteReport } from '../lifecycle/maintenance.ts';
import type { FailedWork } from '../transaction/failed-work.ts';
import type { Change, Transaction } from '../transaction/transaction.ts';
import { markUp } from './flapping.ts';
import { Timers } from './timers.ts';

/**
 * Marks a provider down when its `ttlSeconds` pass without a report. Its clock starts at a takeover and runs only while
 * placement-state is caught up on reports, so neither a backlog nor Berth's downtime counts against a host.
 */
export class HeartbeatMonitor {
  readonly #timers: Timers;
  #clockMs = 0;

  constructor(fleet: Fleet, failedWork: FailedWork) {
    this.#timers = new Timers('heartbeat', failedWork);
    for (const trees of [fleet.hosts, fleet.pools])
      for (const { name, root } of trees.values()) if (!root.condition.down) this.#resetTimer(name, root.report);
  }

  get now(): number {
    return this.#clockMs;
  }

  get nextInMs(): number {
    return this.#timers.next - this.#clockMs;
  }

  advance(elapsedMs: number): void {
    this.#clockMs += elapsedMs;
  }

  /** A renamed provider has not reported under its new name, and must still time out. */
  onChange({ before, after }: Change): void {
    if (!before && after?.type === 'provider') this.#resetTimer(after.provider, after);
  }

  recordReport(name: string, transaction: Transaction): void {
    const provider = transaction.fleet.provider(name);
    if (provider) noteReport(provider.condition, transaction);
    if (provider?.condition.down) markUp(provider.condition, transaction);
    this.#resetTimer(name, provider?.report);
  }

  /** For an inventory from a file, which is no sign of life. A provider without a timeout can't be down. */
  followTimeout(name: string, transaction: Transaction): void {
    const provider = transaction.fleet.provider(name);
    if (!provider?.condition.down || !provider.report?.ttlSeconds) this.recordReport(name, transaction);
  }

  expire(transaction: Transaction): void {
    this.#timers.runDue(this.#clockMs, transaction, (name) => {
      const provider = transaction.fleet.provider(name);
      if (provider?.report && !provider.condition.down)
        transaction.patchCondition(name, { down: true, downAt: transaction.time });
    });
  }

  #resetTimer(name: string, report: ProviderEntity | undefined): void {
    const ttlSeconds = report?.ttlSeconds;
    this.#timers.set(name, ttlSeconds && this.#clockMs + ttlSeconds * 1000);
  }
}
