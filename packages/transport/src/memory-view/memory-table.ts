/** Past this many new or removed keys between two listings, one sort is cheaper than a splice for each. */
const MAX_SPLICES = 1000;

/** Rows by key. The keys are sorted at the first `list`, and kept sorted for as long as listings continue. */
export class MemoryTable {
  readonly #rows = new Map<string, string>();
  #sortedKeys: string[] | undefined;
  #splices = 0;

  get(key: string): string | undefined {
    return this.#rows.get(key);
  }

  keys(): string[] {
    return [...this.#rows.keys()];
  }

  set(key: string, value: string): void {
    if (!this.#rows.has(key)) this.#updateSortedKeys((order) => order.splice(indexAfter(order, key), 0, key));
    this.#rows.set(key, value);
  }

  delete(key: string): void {
    if (this.#rows.delete(key)) this.#updateSortedKeys((order) => order.splice(indexAfter(order, key) - 1, 1));
  }

  list(after: string | undefined, limit: number): string[] {
    this.#sortedKeys ??= [...this.#rows.keys()].sort(compareAsUtf8);
    this.#splices = 0;
    const start = after === undefined ? 0 : indexAfter(this.#sortedKeys, after);
    return this.#sortedKeys.slice(start, start + limit);
  }

  #updateSortedKeys(splice: (order: string[]) => void): void {
    if (this.#sortedKeys === undefined) return;
    if (++this.#splices > MAX_SPLICES) this.#sortedKeys = undefined;
    else splice(this.#sortedKeys);
  }
}

function indexAfter(order: readonly string[], key: string): number {
  let low = 0;
  let high = order.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (compareAsUtf8(order[middle] as string, key) <= 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Compares in UTF-8 byte order, like Redis. `<` compares UTF-16 units, and so puts emoji before U+E000. */
export function compareAsUtf8(left: string, right: string): number {
  let index = 0;
  while (index < left.length && left.charCodeAt(index) === right.charCodeAt(index)) index++;
  return (left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1);
}
