import { getOrInsert } from '@berth/base';
import { LRUCache } from 'lru-cache';
import type { Entity } from '../formats/entities.ts';

const MAX_NAMES = 16_384;
const MAX_CHARACTERS = 1_000_000;

type Writable<Value> = { -readonly [Key in keyof Value]: Value[Key] };

/**
 * Shares one object among equal parts of providers' entities: a large fleet has few kinds of host. This is safe because
 * entities are never modified.
 */
export class Interner {
  readonly #values = new LRUCache<string, object>({
    maxSize: MAX_CHARACTERS,
    sizeCalculation: (_, text) => text.length,
  });
  readonly #names = new Map<string, string>();

  intern(entity: Writable<Entity>): void {
    if (entity.type === 'provider') {
      entity.inventory &&= this.#canonical(entity.inventory);
      entity.topology &&= this.#canonical(entity.topology);
    } else if (entity.type === 'capabilities') {
      // The parser gives each record its own copy of a text this long.
      entity.type = 'capabilities';
      if (this.#names.size > MAX_NAMES) this.#names.clear();
      entity.capabilities = entity.capabilities.map((name) => getOrInsert(this.#names, name, () => name));
    }
  }

  #canonical<Value extends object>(value: Value): Value {
    return getOrInsert(this.#values, JSON.stringify(value), () => value) as Value;
  }
}
