interface Link<Item> {
  readonly item: Item;
  version: number;
  older: Link<Item> | undefined;
  newer: Link<Item> | undefined;
}

/** Items in the order of their last change, so that any number of caches can each catch up at their own cost. */
export class Recency<Item> {
  #version = 0;
  #newest: Link<Item> | undefined;
  readonly #links = new Map<Item, Link<Item>>();

  get version(): number {
    return this.#version;
  }

  touch(item: Item): void {
    let link = this.#links.get(item);
    if (link) {
      this.#unlink(link);
    } else {
      link = { item, version: 0, older: undefined, newer: undefined };
      this.#links.set(item, link);
    }
    link.version = ++this.#version;
    link.older = this.#newest;
    link.newer = undefined;
    if (this.#newest) this.#newest.newer = link;
    this.#newest = link;
  }

  forget(item: Item): void {
    const link = this.#links.get(item);
    if (link) this.#unlink(link);
    this.#links.delete(item);
  }

  /** Each item that changed after the given version, once. */
  since(version: number): Item[] {
    const items: Item[] = [];
    for (let link = this.#newest; link && link.version > version; link = link.older) items.push(link.item);
    return items;
  }

  #unlink({ older, newer }: Link<Item>): void {
    if (older) older.newer = newer;
    if (newer) newer.older = older;
    else this.#newest = older;
  }
}
