import { getOrInsert } from '@berth/base';
import type { SlicedSearch } from '@berth/engine';
import { type Arrangement, type Consumer, type InstanceEntity, independentParts, stillValid } from '@berth/state';
import type { SchedulingContext } from '../decisions/decide.ts';
import { withUndecidedPacked } from './tight-packing.ts';

/** Where each instance that has lost its host, or must leave it, is to go. It is checked again as each is claimed. */
export class RecoveryPlan {
  readonly #scheduling: SchedulingContext;
  /** Undefined for a consumer that was planned for and left out. */
  readonly #arrangements = new Map<Consumer, Arrangement | undefined>();
  /** By host. Claims are sent in queue order, so one may need a victim that the plan evicts for a later one. */
  readonly #victims = new Map<string, InstanceEntity[]>();

  constructor(scheduling: SchedulingContext) {
    this.#scheduling = scheduling;
  }

  covers(consumer: Consumer): boolean {
    return this.#arrangements.has(consumer);
  }

  /** Plans with the engine. If its search gives up on something that might fit, the solver gets the same problem. */
  make(latest: ReadonlyArray<readonly Consumer[]>): void {
    const { engine } = this.#scheduling;
    const search = engine.search as SlicedSearch;
    const { classes, plan } = search.progress.of('joint plan', () => ({
      classes: latest,
      plan: engine.planTogether(latest),
    }));
    const arrangements = search.run('packing', () => withUndecidedPacked(plan, this.#scheduling));
    this.clear();
    for (const consumer of classes.flat()) this.#arrangements.set(consumer, undefined);
    for (const part of arrangements.flatMap((each) => independentParts(each, this.#scheduling.fleet)))
      for (const { consumer } of part.tasks) if (consumer) this.#arrangements.set(consumer, part);
    for (const victim of arrangements.flatMap(({ victims }) => victims))
      getOrInsert(this.#victims, victim.host, () => []).push(victim);
  }

  /** Removes and returns the consumer's part of the plan. Returns undefined if it was left out. */
  take(consumer: Consumer): Arrangement | 'outdated' | undefined {
    const planned = this.#arrangements.get(consumer);
    this.#arrangements.delete(consumer);
    if (!planned) return undefined;
    for (const task of planned.tasks) if (task.consumer) this.#arrangements.delete(task.consumer);
    const hosts = new Set(planned.tasks.flatMap(({ placements }) => placements.map(({ host }) => host)));
    const victims = new Set([...planned.victims, ...[...hosts].flatMap((host) => this.#victims.get(host) ?? [])]);
    return stillValid({ ...planned, victims: [...victims] }, this.#scheduling.fleet) ?? 'outdated';
  }

  clear(): void {
    this.#arrangements.clear();
    this.#victims.clear();
  }
}
