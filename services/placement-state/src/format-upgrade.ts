import type { Load } from '@berth/api';
import type { ConditionEntity, Fleet } from '@berth/state';
import { setLoad } from './lifecycle/load.ts';
import type { Transaction } from './transaction/transaction.ts';

type Format1Condition = ConditionEntity & { readonly load?: Load; readonly ioOps?: number };

/**
 * Moves the load and the I/O count of each format 1 condition to a `load` record. Every other record of format 1 is
 * valid in format 2. Both records of a provider change in one transaction, so the next leader can go on at any point.
 */
export class FormatUpgrade {
  readonly #remaining: Format1Condition[];

  constructor(fleet: Fleet) {
    this.#remaining = fleet.conditions().filter(({ load, ioOps }: Format1Condition) => (load ?? ioOps) !== undefined);
  }

  /** Nothing else may change the state until then. */
  get isDone(): boolean {
    return this.#remaining.length === 0;
  }

  continue(transaction: Transaction): void {
    while (!this.isDone && !transaction.isFull) {
      const { provider, load, ioOps } = this.#remaining.pop() as Format1Condition;
      const removed: Partial<Format1Condition> = { load: undefined, ioOps: undefined };
      setLoad(provider, { ...load, ioOps }, transaction);
      transaction.patchCondition(provider, removed);
    }
  }
}
