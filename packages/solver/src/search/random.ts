/** A fixed sequence (xorshift), so that a search differs between runs only in how far it gets. */
export class Random {
  #state = 0x2545f491;

  /** From 0 up to 1. */
  next(): number {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return (this.#state >>> 0) / 2 ** 32;
  }

  below(limit: number): number {
    return Math.floor(this.next() * limit);
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)] as Item;
  }

  /** Each order of magnitude is as likely as the next, so the first few come up often and none never. */
  pickEarly<Item>(items: readonly Item[]): Item {
    return items[Math.floor((items.length + 1) ** this.next()) - 1] as Item;
  }
}
