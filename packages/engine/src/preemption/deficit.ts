import type { InstanceEntity } from '@berth/contracts';
import { drawnFrom, type Host, type Needs, roomIn } from '@berth/fleet';

/** What a host's tree lacks in all, of the classes that no pool could supply. No set of victims can free less. */
export class Deficit {
  readonly classes: string[] = [];
  /** For each of the classes. */
  readonly amounts: number[] = [];
  readonly #host: Host;

  constructor(host: Host, needs: Needs) {
    for (const [resourceClass, wanted] of needs.totals) {
      if (host.pools.some(({ supplies }) => supplies.has(resourceClass))) continue;
      let lack = wanted;
      for (const provider of host.providers) lack -= Math.max(0, roomIn(provider, resourceClass, needs));
      if (lack <= 0) continue;
      this.classes.push(resourceClass);
      this.amounts.push(lack);
    }
    this.#host = host;
  }

  /** How much of each class an instance's leaving frees. */
  reliefFrom(instance: InstanceEntity): number[] {
    return this.classes.map((resourceClass) => freedOn(this.#host, instance, resourceClass));
  }
}

export function freedOn(host: Host, instance: InstanceEntity, resourceClass: string): number {
  const { allocations } = instance.move?.host === host.name ? instance.move : instance;
  let freed = 0;
  for (const { name } of host.providers) freed += drawnFrom(allocations, name, resourceClass);
  return freed;
}

/** What is still lacking after a relief. */
export function less(lacking: readonly number[], relief: readonly number[]): number[] {
  return lacking.map((amount, index) => amount - (relief[index] ?? 0));
}

/** The most that any one of them frees, class by class. */
export function greatest(a: readonly number[], b: readonly number[]): number[] {
  return b.map((amount, index) => Math.max(amount, a[index] ?? 0));
}

/** No fewer victims than this can cover what is lacking, when none frees more than `most`. */
export function leastVictims(lacking: readonly number[], most: readonly number[]): number {
  return lacking.reduce(
    (least, amount, index) => (amount > 0 ? Math.max(least, Math.ceil(amount / (most[index] ?? 0))) : least),
    0,
  );
}
