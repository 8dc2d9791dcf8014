/** Counts the kinds of case that a property met, so that it can insist on the interesting ones. */
export class Tally {
  readonly #counts = new Map<string, number>();

  add(kind: string): void {
    this.#counts.set(kind, (this.#counts.get(kind) ?? 0) + 1);
  }

  /** Those of the kinds that were met less often than this, each with its count. */
  rarerThan(least: number, kinds: readonly string[]): string[] {
    return kinds
      .filter((kind) => (this.#counts.get(kind) ?? 0) < least)
      .map((kind) => `${kind}: ${this.#counts.get(kind) ?? 0}`);
  }
}
