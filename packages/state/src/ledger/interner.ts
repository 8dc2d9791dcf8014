import { type Resources, stringifyJson } from '@berth/api';
import { LRUCache } from 'lru-cache';
import type { Entity } from '../formats/entities.ts';

const MAX_VALUES = 4096;
const MAX_CHARACTERS = 1_000_000;

type AllocationsConstructor = new () => Record<string, Resources>;
type Writable<Value> = { -readonly [Key in keyof Value]: Value[Key] };

/**
 * Shares one object among equal values to save memory: a million instances have only a few dozen different sizes. This
 * is safe because entities are never modified.
 */
export class Interner {
  readonly #values = new LRUCache<string, object>({
    max: MAX_VALUES,
    maxSize: MAX_CHARACTERS,
    sizeCalculation: (_, text) => text.length,
  });

  readonly #constructors = new Map<string, AllocationsConstructor>();

  intern(entity: Writable<Entity>): void {
    if (entity.type === 'workload') {
      if (entity.definition.spec === undefined) entity.definition = this.#canonical(entity.definition);
    } else if (entity.type === 'instance') {
      const allocations = new (this.#constructorFor(entity.host))();
      // Plain assignment would fail for a provider named `__proto__`.
      for (const [provider, amounts] of Object.entries(entity.allocations))
        Object.defineProperty(allocations, provider, {
          value: this.#canonical(amounts),
          enumerable: true,
          writable: true,
          configurable: true,
        });
      entity.allocations = allocations;
    } else if (entity.type === 'provider') {
      entity.inventory &&= this.#canonical(entity.inventory);
      entity.topology &&= this.#canonical(entity.topology);
    } else if (entity.type === 'capabilities') {
      entity.capabilities = this.#canonical(entity.capabilities);
    }
  }

  forget(entity: Entity): void {
    if (entity.type === 'provider') this.#constructors.delete(entity.provider);
  }

  /**
   * V8 shares hidden classes among plain objects for only about 1,500 different first keys. Beyond that, each
   * instance's allocations would take 200 more bytes. Objects from one constructor share theirs, so each host gets a
   * constructor.
   */
  #constructorFor(host: string): AllocationsConstructor {
    const known = this.#constructors.get(host);
    if (known) return known;
    function Plain(): void {}
    Plain.prototype = Object.prototype;
    const created = Plain as unknown as AllocationsConstructor;
    this.#constructors.set(host, created);
    return created;
  }

  #canonical<Value extends object>(value: Value): Value {
    const text = stringifyJson(value);
    const known = this.#values.get(text);
    if (!known) this.#values.set(text, value);
    return (known ?? value) as Value;
  }
}
