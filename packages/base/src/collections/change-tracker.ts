/** An item's place in a `ChangeTracker`. The item holds it, which saves a lookup at every change. */
export interface ChangeLink<Item> {
  readonly item: Item;
  version: number;
  older: ChangeLink<Item> | undefined;
  newer: ChangeLink<Item> | undefined;
}

/**
 * Keeps items in order of their last change, with a version counter. Any number of caches can each ask what changed
 * since the version they last saw, at a cost proportional to those changes.
 */
export class ChangeTracker<Item extends { changeLink?: ChangeLink<Item> }> {
  #version = 0;
  #newest: ChangeLink<Item> | undefined;

  get version(): number {
    return this.#version;
  }

  touch(item: Item): void {
    if (item.changeLink) this.#unlink(item.changeLink);
    else item.changeLink = { item, version: 0, older: undefined, newer: undefined };
    const link = item.changeLink;
    link.version = ++this.#version;
    link.older = this.#newest;
    link.newer = undefined;
    if (this.#newest) this.#newest.newer = link;
    this.#newest = link;
  }

  delete(item: Item): void {
    if (item.changeLink) this.#unlink(item.changeLink);
    item.changeLink = undefined;
  }

  /** The items that changed after the given version, once each, newest first. */
  changedSince(version: number): Item[] {
    const items: Item[] = [];
    for (let link = this.#newest; link && link.version > version; link = link.older) items.push(link.item);
    return items;
  }

  #unlink({ older, newer }: ChangeLink<Item>): void {
    if (older) older.newer = newer;
    if (newer) newer.older = older;
    else this.#newest = older;
  }
}
