import { type InstanceEntity, priorityOf } from '@berth/contracts';
import { definitionBehind, type Fleet, type Host, type Provider } from '@berth/fleet';
import { LRUCache } from 'lru-cache';
import { freedOn } from './deficit.ts';
import { ageOf } from './toll.ts';

const MOST_INSTANCES = 400_000;

/** A host's instances from the lowest priority up, in columns that every shape of request can read. */
export class Roll {
  readonly instances: readonly InstanceEntity[];
  /** Infinite for one that isn't preemptible. */
  readonly priorities: readonly number[];
  readonly ages: readonly number[];
  readonly #host: Host;
  readonly #reliefs = new Map<string, number[]>();

  constructor(host: Host, fleet: Fleet) {
    const rows = [...host.root.instances].map((instance) => {
      const definition = definitionBehind(instance, fleet);
      const priority = definition.preemptible === false ? Number.POSITIVE_INFINITY : priorityOf(definition);
      return { instance, priority };
    });
    rows.sort((a, b) => a.priority - b.priority || 0);
    this.#host = host;
    this.instances = rows.map(({ instance }) => instance);
    this.priorities = rows.map(({ priority }) => priority);
    this.ages = rows.map(ageOf);
  }

  /** How much of the class each one's leaving frees. */
  reliefs(resourceClass: string): readonly number[] {
    let column = this.#reliefs.get(resourceClass);
    if (!column) {
      column = this.instances.map((instance) => freedOn(this.#host, instance, resourceClass));
      this.#reliefs.set(resourceClass, column);
    }
    return column;
  }
}

/** Keeps each host's roll until the host changes. */
export class Rolls {
  readonly #rolls = new LRUCache<Provider, Roll>({
    maxSize: MOST_INSTANCES,
    sizeCalculation: ({ instances }) => 1 + instances.length,
  });
  #version = 0;

  of(host: Host, fleet: Fleet): Roll {
    if (fleet.version !== this.#version) {
      if (this.#rolls.size > 0)
        for (const root of fleet.changedSince(this.#version)) this.#rolls.delete(root);
      this.#version = fleet.version;
    }
    let roll = this.#rolls.get(host.root);
    if (!roll) {
      roll = new Roll(host, fleet);
      this.#rolls.set(host.root, roll);
    }
    return roll;
  }
}
