/** The read-only methods of a map. */
export interface MapReader<Key, Value> {
  readonly size: number;
  get(key: Key): Value | undefined;
  has(key: Key): boolean;
  keys(): Iterable<Key>;
  values(): Iterable<Value>;
}

/** For maps that mostly have one entry. Until it gets a second, it takes a quarter of the memory of a Map. */
export class SmallMap<Key, Value extends object> implements MapReader<Key, Value> {
  #key: Key | undefined;
  #value: Value | undefined;
  #all: Map<Key, Value> | undefined;

  get size(): number {
    return this.#all?.size ?? (this.#value ? 1 : 0);
  }

  get(key: Key): Value | undefined {
    if (this.#all) return this.#all.get(key);
    return key === this.#key ? this.#value : undefined;
  }

  has(key: Key): boolean {
    return this.get(key) !== undefined;
  }

  set(key: Key, value: Value): void {
    if (this.#value && key !== this.#key) {
      this.#all = new Map([[this.#key as Key, this.#value]]);
      this.#value = undefined;
    }
    if (this.#all) {
      this.#all.set(key, value);
    } else {
      this.#key = key;
      this.#value = value;
    }
  }

  delete(key: Key): void {
    if (this.#all) this.#all.delete(key);
    else if (key === this.#key) this.#value = undefined;
  }

  keys(): Iterable<Key> {
    return this.#all?.keys() ?? (this.#value ? [this.#key as Key] : []);
  }

  values(): Iterable<Value> {
    return this.#all?.values() ?? (this.#value ? [this.#value] : []);
  }
}
