/** A generator with a fixed seed, so that runs of a search differ only in how far they get. */
export class Xorshift {
  #state = 0x2545f491;

  /** Uniform in [0, 1). */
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

  /** Picks a log-uniform index, so the first few items come up often and every item can come up. */
  pickLogUniform<Item>(items: readonly Item[]): Item {
    return items[Math.floor((items.length + 1) ** this.next()) - 1] as Item;
  }
}
