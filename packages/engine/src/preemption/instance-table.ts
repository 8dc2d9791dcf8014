import { priorityOf } from '@berth/api';
import { getOrInsert } from '@berth/base';
import { definitionOfInstance, type Fleet, type Host, type InstanceEntity, type Provider } from '@berth/state';
import { LRUCache } from 'lru-cache';
import { freedOn } from './deficit.ts';
import { ageOf } from './preemption-cost.ts';

const MAX_INSTANCES = 400_000;

/** A host's instances by ascending priority, as columns that all request shapes share. */
export class InstanceTable {
  readonly instances: readonly InstanceEntity[];
  /** Infinite for an instance that isn't preemptible. */
  readonly priorities: readonly number[];
  readonly ages: readonly number[];
  readonly #host: Host;
  readonly #freedAmounts = new Map<string, number[]>();

  constructor(host: Host, fleet: Fleet) {
    const rows = [...host.root.instances].map((instance) => {
      const definition = definitionOfInstance(instance, fleet);
      const priority = definition.preemptible === false ? Number.POSITIVE_INFINITY : priorityOf(definition);
      return { instance, priority };
    });
    rows.sort((a, b) => a.priority - b.priority || 0);
    this.#host = host;
    this.instances = rows.map(({ instance }) => instance);
    this.priorities = rows.map(({ priority }) => priority);
    this.ages = rows.map(ageOf);
  }

  /** How much of the class evicting each instance would free. */
  freedAmounts(resourceClass: string): readonly number[] {
    return getOrInsert(this.#freedAmounts, resourceClass, () =>
      this.instances.map((instance) => freedOn(this.#host, instance, resourceClass)),
    );
  }
}

/** Caches each host's instance table until the host changes. */
export class InstanceTableCache {
  readonly #tables = new LRUCache<Provider, InstanceTable>({
    maxSize: MAX_INSTANCES,
    sizeCalculation: ({ instances }) => 1 + instances.length,
  });
  #version = 0;

  of(host: Host, fleet: Fleet): InstanceTable {
    if (fleet.version !== this.#version) {
      if (this.#tables.size > 0) for (const root of fleet.changedSince(this.#version)) this.#tables.delete(root);
      this.#version = fleet.version;
    }
    return getOrInsert(this.#tables, host.root, () => new InstanceTable(host, fleet));
  }
}
