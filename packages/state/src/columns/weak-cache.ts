/** Each insertion checks this many older entries, so those that were collected are dropped faster than they arise. */
const CHECKS_PER_INSERTION = 3;

/** Finds an object by its key for as long as anything else holds it. */
export class WeakCache<Key, Value extends object> {
  readonly #entries = new Map<Key, WeakRef<Value>>();
  #unchecked = this.#entries.entries();

  get(key: Key): Value | undefined {
    return this.#entries.get(key)?.deref();
  }

  set(key: Key, value: Value): void {
    for (let count = 0; count < CHECKS_PER_INSERTION; count++) {
      const entry = this.#unchecked.next().value;
      if (!entry) this.#unchecked = this.#entries.entries();
      else if (!entry[1].deref()) this.#entries.delete(entry[0]);
    }
    this.#entries.set(key, new WeakRef(value));
  }

  clear(): void {
    this.#entries.clear();
    // An iterator keeps every table that its map has had since it last advanced.
    this.#unchecked = this.#entries.entries();
  }

  delete(key: Key): void {
    this.#entries.delete(key);
  }
}
