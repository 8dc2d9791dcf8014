import type { Entity, Resources } from '@berth/contracts';
import { LRUCache } from 'lru-cache';

const MOST_VALUES = 4096;
const MOST_CHARACTERS = 1_000_000;

type Maker = new () => Record<string, Resources>;
type Writable<Value> = { -readonly [Key in keyof Value]: Value[Key] };

/** A million instances have a few dozen sizes between them. This lets equal values be one, as none is ever changed. */
export class Sharing {
  readonly #values = new LRUCache<string, object>({
    max: MOST_VALUES,
    maxSize: MOST_CHARACTERS,
    sizeCalculation: (_, text) => text.length,
  });

  readonly #makers = new Map<string, Maker>();

  share(entity: Writable<Entity>): void {
    if (entity.type === 'workload') {
      if (entity.definition.spec === undefined) entity.definition = this.#oneOf(entity.definition);
    } else if (entity.type === 'instance') {
      const allocations = new (this.#makerFor(entity.host))();
      // Assigning would not do for a provider named `__proto__`.
      for (const [provider, amounts] of Object.entries(entity.allocations))
        Object.defineProperty(allocations, provider, {
          value: this.#oneOf(amounts),
          enumerable: true,
          writable: true,
          configurable: true,
        });
      entity.allocations = allocations;
    } else if (entity.type === 'provider') {
      entity.inventory &&= this.#oneOf(entity.inventory);
      entity.topology &&= this.#oneOf(entity.topology);
    } else if (entity.type === 'capabilities') {
      entity.capabilities = this.#oneOf(entity.capabilities);
    }
  }

  forget(entity: Entity): void {
    if (entity.type === 'provider') this.#makers.delete(entity.provider);
  }

  /**
   * V8 shares the layout of plain objects for only some 1,500 different first keys. Past that, each instance's
   * allocations would carry 200 bytes of their own. Objects from one constructor share theirs, so each host gets one.
   */
  #makerFor(host: string): Maker {
    const known = this.#makers.get(host);
    if (known) return known;
    function Plain(): void {}
    Plain.prototype = Object.prototype;
    const maker = Plain as unknown as Maker;
    this.#makers.set(host, maker);
    return maker;
  }

  #oneOf<Value extends object>(value: Value): Value {
    const text = JSON.stringify(value);
    const known = this.#values.get(text);
    if (!known) this.#values.set(text, value);
    return (known ?? value) as Value;
  }
}
