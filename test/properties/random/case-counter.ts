/** Counts the kinds of case that a property test generated, so the test can require enough of each. */
export class CaseCounter {
  readonly #counts = new Map<string, number>();

  add(kind: string): void {
    this.#counts.set(kind, (this.#counts.get(kind) ?? 0) + 1);
  }

  /** Returns the kinds that occurred fewer than `min` times, with their counts. */
  rarerThan(min: number, kinds: readonly string[]): string[] {
    return kinds
      .filter((kind) => (this.#counts.get(kind) ?? 0) < min)
      .map((kind) => `${kind}: ${this.#counts.get(kind) ?? 0}`);
  }
}
