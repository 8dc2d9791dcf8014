import { parseJson, stringifyJson } from '@berth/api';
import { LRUCache } from 'lru-cache';
import { StringPool } from './string-pool.ts';

const MAX_PARSED_CHARACTERS = 4_000_000;

/** Keeps JSON values as text, and the recently used ones parsed. Equal values share a number. Never modify a value. */
export class ValuePool<Value extends object> extends StringPool {
  readonly #parsed = new LRUCache<number, Value>({ maxSize: MAX_PARSED_CHARACTERS });

  addValue(value: Value): number {
    const text = stringifyJson(value);
    const id = this.add(text);
    if (!this.#parsed.has(id)) this.#parsed.set(id, value, { size: text.length });
    return id;
  }

  value(id: number): Value {
    const known = this.#parsed.get(id);
    if (known) return known;
    const text = this.text(id);
    const value = parseJson<Value>(text);
    this.#parsed.set(id, value, { size: text.length });
    return value;
  }

  override release(id: number): boolean {
    const wasLast = super.release(id);
    if (wasLast) this.#parsed.delete(id);
    return wasLast;
  }
}
