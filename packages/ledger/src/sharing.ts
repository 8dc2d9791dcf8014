import type { Entity, Resources } from '@berth/contracts';
import { LRUCache } from 'lru-cache';

const MOST_VALUES = 4096;
const MOST_CHARACTERS = 1_000_000;

type Writable<Value> = { -readonly [Key in keyof Value]: Value[Key] };

/** A million instances have a few dozen sizes between them. This lets equal values be one, as none is ever changed. */
export class Sharing {
  readonly #values = new LRUCache<string, object>({
    max: MOST_VALUES,
    maxSize: MOST_CHARACTERS,
    sizeCalculation: (_, text) => text.length,
  });

  share(entity: Writable<Entity>): void {
    if (entity.type === 'workload') {
      if (entity.definition.spec === undefined) entity.definition = this.#oneOf(entity.definition);
    } else if (entity.type === 'instance') {
      const allocations: Record<string, Resources> = entity.allocations;
      if (Object.hasOwn(allocations, entity.host))
        allocations[entity.host] = this.#oneOf(allocations[entity.host] as Resources);
    } else if (entity.type === 'provider') {
      entity.inventory &&= this.#oneOf(entity.inventory);
      entity.topology &&= this.#oneOf(entity.topology);
    } else if (entity.type === 'capabilities') {
      entity.capabilities = this.#oneOf(entity.capabilities);
    }
  }

  #oneOf<Value extends object>(value: Value): Value {
    const text = JSON.stringify(value);
    const known = this.#values.get(text);
    if (!known) this.#values.set(text, value);
    return (known ?? value) as Value;
  }
}
