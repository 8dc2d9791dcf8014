/** Past this many new or removed keys between two listings, one sort is cheaper than a splice for each. */
const MOST_SPLICES = 1000;

/** Rows by key. Their order is worked out at the first listing, and kept up for as long as listings go on. */
export class MemoryTable {
  readonly #rows = new Map<string, string>();
  #order: string[] | undefined;
  #splices = 0;

  get(key: string): string | undefined {
    return this.#rows.get(key);
  }

  values(): IterableIterator<string> {
    return this.#rows.values();
  }

  set(key: string, value: string): void {
    if (!this.#rows.has(key)) this.#reorder((order) => order.splice(indexAfter(order, key), 0, key));
    this.#rows.set(key, value);
  }

  delete(key: string): void {
    if (this.#rows.delete(key)) this.#reorder((order) => order.splice(indexAfter(order, key) - 1, 1));
  }

  clear(): void {
    this.#rows.clear();
    this.#order = undefined;
  }

  list(after: string | undefined, limit: number): Array<[string, string]> {
    this.#order ??= [...this.#rows.keys()].sort(compareAsUtf8);
    this.#splices = 0;
    const start = after === undefined ? 0 : indexAfter(this.#order, after);
    return this.#order.slice(start, start + limit).map((key) => [key, this.#rows.get(key) as string]);
  }

  #reorder(splice: (order: string[]) => void): void {
    if (this.#order === undefined) return;
    if (++this.#splices > MOST_SPLICES) this.#order = undefined;
    else splice(this.#order);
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

/** UTF-8 bytes sort as code points do. `<` compares UTF-16 units, which puts emoji before U+E000 to U+FFFF. */
export function compareAsUtf8(left: string, right: string): number {
  let index = 0;
  while (index < left.length && left.charCodeAt(index) === right.charCodeAt(index)) index++;
  return (left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1);
}
