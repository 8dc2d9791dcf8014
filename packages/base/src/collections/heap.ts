export interface HeapItem {
  /** The item's index in the one heap that holds it, or -1. */
  heapIndex: number;
}

/** An indexed binary heap: items can be reordered or removed in place, and iterated in order. */
export class Heap<Item extends HeapItem> {
  readonly #items: Item[] = [];
  readonly #before: (a: Item, b: Item) => boolean;

  constructor(before: (a: Item, b: Item) => boolean) {
    this.#before = before;
  }

  get first(): Item | undefined {
    return this.#items[0];
  }

  /** Inserts an item, or restores its position after its priority has changed. */
  put(item: Item): void {
    if (item.heapIndex < 0) item.heapIndex = this.#items.push(item) - 1;
    this.#siftUp(item);
    this.#siftDown(item);
  }

  remove(item: Item): void {
    if (item.heapIndex < 0) return;
    const last = this.#items.pop();
    if (last && last !== item) {
      this.#setAt(last, item.heapIndex);
      this.put(last);
    }
    item.heapIndex = -1;
  }

  /** The item's children in the heap, of which there are at most two. Neither sorts before the item. */
  childrenOf({ heapIndex }: Item): Item[] {
    return this.#items.slice(2 * heapIndex + 1, 2 * heapIndex + 3);
  }

  /** Yields the items in order. The heap must not change during the iteration. */
  *inOrder(): Generator<Item> {
    const frontier = new Heap<HeapItem & { item: Item }>((a, b) => this.#before(a.item, b.item));
    if (this.first) frontier.put({ item: this.first, heapIndex: -1 });
    for (let next = frontier.first; next; next = frontier.first) {
      yield next.item;
      frontier.remove(next);
      for (const item of this.childrenOf(next.item)) frontier.put({ item, heapIndex: -1 });
    }
  }

  #siftUp(item: Item): void {
    for (;;) {
      const parent = item.heapIndex > 0 ? this.#items[(item.heapIndex - 1) >> 1] : undefined;
      if (!parent || !this.#before(item, parent)) return;
      this.#swap(item, parent);
    }
  }

  #siftDown(item: Item): void {
    for (;;) {
      const left = this.#items[2 * item.heapIndex + 1];
      const right = this.#items[2 * item.heapIndex + 2];
      const child = left && right && this.#before(right, left) ? right : left;
      if (!child || !this.#before(child, item)) return;
      this.#swap(item, child);
    }
  }

  #swap(a: Item, b: Item): void {
    const { heapIndex } = a;
    this.#setAt(a, b.heapIndex);
    this.#setAt(b, heapIndex);
  }

  #setAt(item: Item, index: number): void {
    item.heapIndex = index;
    this.#items[index] = item;
  }
}
