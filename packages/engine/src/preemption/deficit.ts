import { sumOf } from '@berth/base';
import { allocatedAmount, freeCapacity, type Host, type InstanceEntity, type Needs } from '@berth/state';

/** What a host's tree lacks in total, for the classes that no pool supplies. Victims must free at least this much. */
export class Deficit {
  readonly classes: string[] = [];
  /** Indexed like `classes`. */
  readonly amounts: number[] = [];
  readonly #host: Host;

  constructor(host: Host, needs: Needs) {
    for (const [resourceClass, wanted] of needs.totals) {
      if (host.pools.some(({ supplies }) => supplies.has(resourceClass))) continue;
      let lack = wanted;
      for (const provider of host.providers) lack -= Math.max(0, freeCapacity(provider, resourceClass, needs));
      if (lack <= 0) continue;
      this.classes.push(resourceClass);
      this.amounts.push(lack);
    }
    this.#host = host;
  }

  /** How much of each class evicting the instances would free. */
  freedBy(instances: readonly InstanceEntity[]): number[] {
    return this.classes.map((resourceClass) => sumOf(instances, (each) => freedOn(this.#host, each, resourceClass)));
  }
}

export function freedOn(host: Host, instance: InstanceEntity, resourceClass: string): number {
  const { allocations } = instance.move?.host === host.name ? instance.move : instance;
  let freed = 0;
  for (const { name } of host.providers) freed += allocatedAmount(allocations, name, resourceClass);
  return freed;
}

/** A lower bound on the number of victims that cover `lacking`, when no victim frees more than `maxFreed`. */
export function minVictimsFor(lacking: readonly number[], maxFreed: readonly number[]): number {
  let min = 0;
  for (let index = 0; index < lacking.length; index++) {
    const amount = lacking[index] as number;
    if (amount > 0) min = Math.max(min, Math.ceil(amount / (maxFreed[index] ?? 0)));
  }
  return min;
}
