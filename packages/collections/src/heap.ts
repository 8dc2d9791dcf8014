export interface Seated {
  /** Its index in the one heap that holds it, or -1. */
  seat: number;
}

/** A binary heap whose items may be moved or removed, and which can be read in order without being changed. */
export class Heap<Item extends Seated> {
  readonly #items: Item[] = [];
  readonly #before: (a: Item, b: Item) => boolean;

  constructor(before: (a: Item, b: Item) => boolean) {
    this.#before = before;
  }

  get first(): Item | undefined {
    return this.#items[0];
  }

  /** Adds an item, or moves one whose order has changed. */
  put(item: Item): void {
    if (item.seat < 0) item.seat = this.#items.push(item) - 1;
    this.#rise(item);
    this.#sink(item);
  }

  remove(item: Item): void {
    if (item.seat < 0) return;
    const last = this.#items.pop();
    if (last && last !== item) {
      this.#seat(last, item.seat);
      this.put(last);
    }
    item.seat = -1;
  }

  /** The at most two items that can't come before this one has. */
  below({ seat }: Item): Item[] {
    return this.#items.slice(2 * seat + 1, 2 * seat + 3);
  }

  /** The heap must not change meanwhile. */
  *inOrder(): Generator<Item> {
    const frontier = new Heap<Seated & { item: Item }>((a, b) => this.#before(a.item, b.item));
    if (this.first) frontier.put({ item: this.first, seat: -1 });
    for (let next = frontier.first; next; next = frontier.first) {
      yield next.item;
      frontier.remove(next);
      for (const item of this.below(next.item)) frontier.put({ item, seat: -1 });
    }
  }

  #rise(item: Item): void {
    for (;;) {
      const parent = item.seat > 0 ? this.#items[(item.seat - 1) >> 1] : undefined;
      if (!parent || !this.#before(item, parent)) return;
      this.#swap(item, parent);
    }
  }

  #sink(item: Item): void {
    for (;;) {
      const left = this.#items[2 * item.seat + 1];
      const right = this.#items[2 * item.seat + 2];
      const child = left && right && this.#before(right, left) ? right : left;
      if (!child || !this.#before(child, item)) return;
      this.#swap(item, child);
    }
  }

  #swap(a: Item, b: Item): void {
    const { seat } = a;
    this.#seat(a, b.seat);
    this.#seat(b, seat);
  }

  #seat(item: Item, seat: number): void {
    item.seat = seat;
    this.#items[seat] = item;
  }
}
