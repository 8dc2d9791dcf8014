import { recentUseAt, resourcesOf } from '@berth/state';
import type { FailedWork } from '../transaction/failed-work.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { Timers } from './timers.ts';

/** A tenant's use is sampled at most this often, so its average may be off by that much of its time. */
const SAMPLE_INTERVAL_MS = 60_000;

/** What has decayed to less than this is dropped, so that idle tenants tie again. */
const NEGLIGIBLE = 1e-9;

/** Keeps the decaying average of each tenant's use. A use that doesn't change needs no writes. */
export class ShareMeter {
  readonly #timers: Timers;
  readonly #scheduled = new Set<string | undefined>();

  constructor(failedWork: FailedWork) {
    this.#timers = new Timers('share', failedWork);
  }

  get next(): number {
    return this.#timers.next;
  }

  /** Call it at the end of each step. */
  record(transaction: Transaction): void {
    const { time, fleet } = transaction;
    const { tenants, policy } = fleet;
    for (const { name, recentUse } of tenants.changed) {
      if (!this.#scheduled.has(name))
        this.#timers.set(name ?? '', recentUse ? recentUse.at + SAMPLE_INTERVAL_MS : time);
      this.#scheduled.add(name);
    }
    tenants.changed.clear();
    this.#timers.runDue(time, transaction, (key) => {
      const name = key || undefined;
      this.#scheduled.delete(name);
      const account = tenants.competitorFor(name);
      const { recentUse, sums } = account;
      if (account.name !== name || tenants.set.size === 0 || (!recentUse && sums.placed.size === 0)) return;
      const average = resourcesOf(
        new Map([...recentUseAt(recentUse, time, policy)].filter(([, amount]) => amount >= NEGLIGIBLE)),
      );
      transaction.put({ type: 'share', tenant: name ?? null, at: time, average, level: resourcesOf(sums.placed) });
    });
  }
}
