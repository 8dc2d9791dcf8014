import { type ConditionEntity, type Fleet, instancesOn } from '@berth/state';
import { evictAtDeadline } from '../lifecycle/evictions.ts';
import type { FailedWork } from '../transaction/failed-work.ts';
import type { Change, Transaction } from '../transaction/transaction.ts';
import { Timers } from './timers.ts';

/** A busy cell removes instances all the time, so an overdue drain is looked at only this long after one. */
const RECHECK_MS = 1000;

/** Evicts what a drain has not moved by its deadline, and what was on a silent host then once that is back. */
export class DrainDeadlines {
  readonly #timers: Timers;
  /** The providers that are past their deadline, and still have instances that could not be evicted. */
  readonly #overdue = new Set<string>();

  constructor(fleet: Fleet, failedWork: FailedWork) {
    this.#timers = new Timers('drain', failedWork);
    for (const { provider, drain } of fleet.conditions()) this.#timers.set(provider, drain?.deadline?.at);
  }

  get next(): number {
    return this.#timers.next;
  }

  onChange({ before, after }: Change, time: number): void {
    const entity = after ?? before;
    if (entity?.type === 'condition') {
      const [was, is] = [before, after] as Array<ConditionEntity | undefined>;
      if (was?.down && !is?.down) this.#recheckOverdue(time);
      if (was?.drain === is?.drain) return;
      this.#overdue.delete(entity.provider);
      this.#timers.set(entity.provider, is?.drain?.deadline?.at);
    } else if (entity?.type === 'instance' && !after) this.#recheckOverdue(time + RECHECK_MS);
  }

  /** Call it only when caught up on `reports`, which may confirm a move, or show that a host is up. */
  expire(transaction: Transaction): void {
    this.#timers.runDue(transaction.time, transaction, (name) => {
      const provider = transaction.fleet.provider(name);
      if (!provider) return;
      evictAtDeadline(provider, transaction);
      if (instancesOn(provider).length > 0) this.#overdue.add(name);
    });
  }

  #recheckOverdue(time: number): void {
    if (this.#overdue.size === 0) return;
    for (const name of this.#overdue) this.#timers.set(name, time);
    this.#overdue.clear();
  }
}
