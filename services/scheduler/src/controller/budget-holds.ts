import { type BudgetHold, type Fleet, type InstanceEntity, MoveBudgets } from '@berth/state';
import type { LeavingInstances } from './leaving-instances.ts';
import type { Reconciler } from './reconciler.ts';

interface Judged {
  readonly movers: readonly InstanceEntity[];
  /** Undefined if no budget held them back. */
  readonly isStalled: boolean | undefined;
}

/**
 * Says which leaving instances `maxMoving` holds back, and notices when that changes. Any member of a budget can change
 * it, on any host, so the queue would not learn of that by itself.
 */
export class BudgetHolds implements Reconciler {
  readonly #fleet: Fleet;
  readonly #leaving: LeavingInstances;
  readonly #onChange: (instance: InstanceEntity) => void;
  readonly #judged = new Map<InstanceEntity, Judged>();
  #budgets: MoveBudgets;
  #toReview: InstanceEntity[] = [];

  constructor(fleet: Fleet, leaving: LeavingInstances, onChange: (instance: InstanceEntity) => void) {
    this.#fleet = fleet;
    this.#leaving = leaving;
    this.#onChange = onChange;
    this.#budgets = new MoveBudgets(fleet);
  }

  /** Call it when the fleet may have changed. */
  recount(): void {
    this.#budgets = new MoveBudgets(this.#fleet);
  }

  hasBudget(instance: InstanceEntity): boolean {
    return this.#budgets.of(instance).length > 0;
  }

  /** `movers` are the instance and those that must move with it. */
  holdOn(instance: InstanceEntity, movers: readonly InstanceEntity[] = [instance]): BudgetHold | undefined {
    if (!movers.some((mover) => this.hasBudget(mover))) return undefined;
    const hold = this.#budgets.holdOn(movers);
    this.#judged.set(instance, { movers, isStalled: hold?.isStalled });
    return hold;
  }

  startPass(): void {
    this.#toReview = [...this.#judged.keys()];
  }

  step(): [] | undefined {
    const instance = this.#toReview.pop();
    if (!instance) return undefined;
    const { movers, isStalled } = this.#judged.get(instance) as Judged;
    const isCurrent = this.#leaving.has(instance) && movers.every((mover) => this.#fleet.isCounted(mover));
    if (isCurrent && this.#budgets.holdOn(movers)?.isStalled === isStalled) return [];
    this.#judged.delete(instance);
    this.#onChange(instance);
    return [];
  }
}
