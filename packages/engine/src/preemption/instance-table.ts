import { isPreemptibleWork, priorityOf } from '@berth/api';
import { getOrInsert } from '@berth/base';
import { definitionOfInstance, type Fleet, type Host, type Provider } from '@berth/state';
import { LRUCache } from 'lru-cache';
import { freedOn } from './deficit.ts';
import { ageOf } from './preemption-cost.ts';
import { NEVER } from './victim-candidates.ts';

/** A table takes about as much memory as this many rows, which is 30 bytes each. */
const ROWS_PER_TABLE = 16;
const MAX_ROWS = 700_000;
/** After more changes than this, finding the hosts that changed would be one long step. */
const MAX_CHANGES = 50_000;

/** A host's instances by ascending priority, as columns that all request shapes share. It holds no entity. */
export class InstanceTable {
  /** Infinite for an instance that isn't preemptible. For a reservation, they are the instances' ends. */
  readonly priorities: readonly number[];
  readonly ages: readonly number[];
  readonly #freedAmounts = new Map<string, readonly number[]>();

  constructor(host: Host, fleet: Fleet, isByEnd: boolean) {
    const rows = [...host.root.instances].map((instance) => {
      if (isByEnd) return { instance, priority: fleet.endTimes.get(instance.workload) ?? NEVER };
      const definition = definitionOfInstance(instance, fleet);
      const priority = isPreemptibleWork(definition) ? priorityOf(definition) : Number.POSITIVE_INFINITY;
      return { instance, priority };
    });
    rows.sort((a, b) => a.priority - b.priority || 0);
    this.priorities = rows.map(({ priority }) => priority);
    this.ages = rows.map(ageOf);
    for (const { used } of host.providers)
      for (const name of used.keys())
        getOrInsert(this.#freedAmounts, name, () => rows.map(({ instance }) => freedOn(host, instance, name)));
  }

  /** How much of the class evicting each instance would free. */
  freedAmounts(resourceClass: string): readonly number[] {
    return this.#freedAmounts.get(resourceClass) ?? this.ages.map(() => 0);
  }
}

/** Caches each host's instance table until the host changes. */
export class InstanceTableCache {
  readonly #tables = new LRUCache<Provider, InstanceTable>({
    maxSize: MAX_ROWS,
    sizeCalculation: ({ ages }) => ROWS_PER_TABLE + ages.length,
  });
  readonly #isByEnd: boolean;
  #version = 0;

  constructor(isByEnd: boolean) {
    this.#isByEnd = isByEnd;
  }

  of(host: Host, fleet: Fleet): InstanceTable {
    if (fleet.version !== this.#version) {
      if (fleet.version - this.#version > MAX_CHANGES) this.#tables.clear();
      else if (this.#tables.size > 0) for (const root of fleet.changedSince(this.#version)) this.#tables.delete(root);
      this.#version = fleet.version;
    }
    return getOrInsert(this.#tables, host.root, () => new InstanceTable(host, fleet, this.#isByEnd));
  }
}
