import type { ClaimedPlace, ConditionEntity, InstanceEntity, PendingStop } from '../formats/entities.ts';
import { SetIndex } from '../model/set-index.ts';

/** Finds the pending stops that block a pool, a group or an instance, and the instances that wait for a stop. */
export class PendingStops {
  readonly #byBlocked = new SetIndex<PendingStop>();
  readonly #hosts = new WeakMap<PendingStop, string>();
  readonly #heldByClaim = new SetIndex<InstanceEntity>();

  get isEmpty(): boolean {
    return this.#byBlocked.isEmpty;
  }

  /** The claim ids of the stops that block any of the keys. An agent orders the stops on its own host by itself. */
  blocking(keys: readonly string[], ownHost: string): string[] {
    const stops = keys.flatMap((key) => [...this.#byBlocked.get(key)]);
    return [...new Set(stops.filter((stop) => this.#hosts.get(stop) !== ownHost).map(({ claim }) => claim))];
  }

  heldBy(claim: string): InstanceEntity[] {
    return [...this.#heldByClaim.get(claim)];
  }

  replace(before: ConditionEntity | undefined, after: ConditionEntity | undefined): void {
    for (const stop of before?.stopping ?? []) for (const key of stop.blocks) this.#byBlocked.count(key, stop, -1);
    for (const stop of after?.stopping ?? []) {
      if (after) this.#hosts.set(stop, after.provider);
      for (const key of stop.blocks) this.#byBlocked.count(key, stop, 1);
    }
  }

  countHeld(instance: InstanceEntity, delta: 1 | -1): void {
    for (const claim of [...(instance.startsAfter ?? []), ...(instance.move?.startsAfter ?? [])])
      this.#heldByClaim.count(claim, instance, delta);
  }
}

/** Whether the whole place waits for a stop, so that no agent has been told of it yet. */
export function isUnknownToAgent({ startsAfter, pendingGrowth }: ClaimedPlace): boolean {
  return startsAfter !== undefined && pendingGrowth === undefined;
}
