interface Link<Item> {
  readonly item: Item;
  version: number;
  older: Link<Item> | undefined;
  newer: Link<Item> | undefined;
}

/**
 * Keeps items in order of their last change, with a version counter. Any number of caches can each ask what changed
 * since the version they last saw, at a cost proportional to those changes.
 */
export class ChangeTracker<Item> {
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

  delete(item: Item): void {
    const link = this.#links.get(item);
    if (link) this.#unlink(link);
    this.#links.delete(item);
  }

  /** The items that changed after the given version, once each, newest first. */
  changedSince(version: number): Item[] {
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
