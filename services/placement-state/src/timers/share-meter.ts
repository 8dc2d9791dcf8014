import { entityKey, recentUseAt, resourcesOf, type ShareEntity } from '@berth/state';
import type { FailedWork } from '../transaction/failed-work.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { Timers } from './timers.ts';

/** A tenant's recent use is written at most this often. A takeover loses what has changed since. */
const WRITE_INTERVAL_MS = 60_000;

const NEGLIGIBLE = 1e-9;

/** Keeps the decaying average of each tenant's use. A use that doesn't change needs no writes. */
export class ShareMeter {
  readonly #timers: Timers;
  readonly #unwritten = new Map<string, ShareEntity>();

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
    for (const { name: tenant = null, recentUse, sums } of tenants.changed) {
      const key = entityKey({ type: 'share', tenant });
      const last = this.#unwritten.get(key) ?? recentUse;
      // What has decayed to nearly nothing is dropped, so that idle tenants tie again.
      const average = new Map([...recentUseAt(last, time, policy)].filter(([, amount]) => amount >= NEGLIGIBLE));
      if (!last && sums.placed.size === 0) continue;
      this.#unwritten.set(key, {
        type: 'share',
        tenant,
        at: time,
        average: resourcesOf(average),
        level: resourcesOf(sums.placed),
      });
      this.#timers.set(key, recentUse ? recentUse.at + WRITE_INTERVAL_MS : time);
    }
    tenants.changed.clear();
    this.#timers.runDue(time, transaction, (key) => {
      const use = this.#unwritten.get(key) as ShareEntity;
      this.#unwritten.delete(key);
      const competes = use.tenant === null ? tenants.set.size > 0 : tenants.find(use.tenant)?.settings;
      if (competes) transaction.put(use);
    });
  }
}
