import { type Context, getOrInsert } from '@berth/base';
import { type Arrangement, type Consumer, type InstanceEntity, independentParts, stillValid } from '@berth/state';
import type { BatchPlannerDeps } from '../decisions/batch-planner.ts';
import { improvedBySolver } from './solver-fallback.ts';

/** Where each instance that has lost its host, or must leave it, is to go. It is checked again as each is claimed. */
export class RecoveryPlan {
  readonly #deps: BatchPlannerDeps;
  readonly #context: Context;
  /** Undefined for a consumer that was planned for and left out. */
  readonly #arrangements = new Map<Consumer, Arrangement | undefined>();
  /** By host. Claims are sent in queue order, so one may need a victim that the plan evicts for a later one. */
  readonly #victims = new Map<string, InstanceEntity[]>();
  #isSolving = false;

  constructor(deps: BatchPlannerDeps, context: Context) {
    this.#deps = deps;
    this.#context = context;
  }

  /** Meanwhile the fleet has tentative changes for the solver, so nothing else may take capacity. */
  get isSolving(): boolean {
    return this.#isSolving;
  }

  covers(consumer: Consumer): boolean {
    return this.#arrangements.has(consumer);
  }

  /** Plans with the engine. If its search gives up on something that might fit, the solver gets the same problem. */
  make(classes: ReadonlyArray<readonly Consumer[]>): void {
    const plan = this.#deps.scheduling.engine.planTogether(classes);
    this.#set(classes, plan.arrangements);
    if (plan.undecided.length === 0) return;
    this.#isSolving = true;
    void this.#context.clock.during(improvedBySolver(plan, this.#deps, this.#context)).then((arrangements) => {
      this.#set(classes, arrangements);
      this.#isSolving = false;
      this.#deps.onPlanReady();
    });
  }

  /** Removes and returns the consumer's part of the plan. Returns undefined if it was left out. */
  take(consumer: Consumer): Arrangement | 'outdated' | undefined {
    const planned = this.#arrangements.get(consumer);
    this.#arrangements.delete(consumer);
    if (!planned) return undefined;
    for (const task of planned.tasks) if (task.consumer) this.#arrangements.delete(task.consumer);
    const hosts = new Set(planned.tasks.flatMap(({ placements }) => placements.map(({ host }) => host)));
    const victims = new Set([...planned.victims, ...[...hosts].flatMap((host) => this.#victims.get(host) ?? [])]);
    return stillValid({ ...planned, victims: [...victims] }, this.#deps.scheduling.fleet) ?? 'outdated';
  }

  clear(): void {
    this.#arrangements.clear();
    this.#victims.clear();
  }

  #set(classes: ReadonlyArray<readonly Consumer[]>, arrangements: readonly Arrangement[]): void {
    this.clear();
    for (const consumer of classes.flat()) this.#arrangements.set(consumer, undefined);
    for (const part of arrangements.flatMap((each) => independentParts(each, this.#deps.scheduling.fleet)))
      for (const { consumer } of part.tasks) if (consumer) this.#arrangements.set(consumer, part);
    for (const victim of arrangements.flatMap(({ victims }) => victims))
      getOrInsert(this.#victims, victim.host, () => []).push(victim);
  }
}
