import { getOrInsert } from '@berth/base';
import type { RebalanceEntity, StepEntity } from '../formats/rebalances.ts';
import { SetIndex } from '../model/set-index.ts';

export function isOpenStep({ state }: StepEntity): boolean {
  return state === 'pending' || state === 'moving';
}

/** The stored rebalances, and their steps. */
export class Rebalances {
  readonly #all = new Map<number, RebalanceEntity>();
  readonly #steps = new Map<number, Map<number, StepEntity>>();
  readonly #openByInstance = new SetIndex<StepEntity>();

  get hasOpenSteps(): boolean {
    return !this.#openByInstance.isEmpty;
  }

  /** Oldest first. */
  get all(): RebalanceEntity[] {
    return [...this.#all.values()].sort((a, b) => a.rebalance - b.rebalance);
  }

  get active(): RebalanceEntity[] {
    return this.all.filter(({ endedAt }) => endedAt === undefined);
  }

  get(rebalance: number): RebalanceEntity | undefined {
    return this.#all.get(rebalance);
  }

  step(rebalance: number, step: number): StepEntity | undefined {
    return this.#steps.get(rebalance)?.get(step);
  }

  /** In the plan's order. */
  stepsOf({ rebalance }: RebalanceEntity): StepEntity[] {
    return [...(this.#steps.get(rebalance)?.values() ?? [])].sort((a, b) => a.step - b.step);
  }

  openStepsFor(instance: Pick<StepEntity, 'workload' | 'instance'>): ReadonlySet<StepEntity> {
    return this.#openByInstance.get(keyOf(instance));
  }

  *entities(): Generator<RebalanceEntity | StepEntity> {
    yield* this.#all.values();
    for (const steps of this.#steps.values()) yield* steps.values();
  }

  apply(entity: RebalanceEntity | StepEntity, present: boolean): void {
    if (entity.type === 'step') this.#applyStep(entity, present);
    else if (present) this.#all.set(entity.rebalance, entity);
    else this.#all.delete(entity.rebalance);
  }

  #applyStep(step: StepEntity, present: boolean): void {
    const steps = getOrInsert(this.#steps, step.rebalance, () => new Map());
    const previous = steps.get(step.step);
    if (previous) this.#openByInstance.count(keyOf(previous), previous, -1);
    if (present && isOpenStep(step)) this.#openByInstance.count(keyOf(step), step, 1);
    if (present) steps.set(step.step, step);
    else steps.delete(step.step);
    if (steps.size === 0) this.#steps.delete(step.rebalance);
  }
}

function keyOf({ workload, instance }: Pick<StepEntity, 'workload' | 'instance'>): string {
  return `${instance} ${workload}`;
}
