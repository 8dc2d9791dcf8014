const NONE: ReadonlySet<never> = new Set();

/** Sets of items by key. A key exists only while its set has items. */
export class SetIndex<Item> {
  readonly #sets = new Map<string, Set<Item>>();

  get isEmpty(): boolean {
    return this.#sets.size === 0;
  }

  get(key: string): ReadonlySet<Item> {
    return this.#sets.get(key) ?? NONE;
  }

  count(key: string, item: Item, delta: 1 | -1): void {
    const set = this.#sets.get(key) ?? new Set();
    if (delta > 0) set.add(item);
    else set.delete(item);
    if (set.size > 0) this.#sets.set(key, set);
    else this.#sets.delete(key);
  }
}
