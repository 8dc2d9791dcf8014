import type { Row } from './view.ts';

export type Listener = (hosts: readonly string[] | undefined) => void;

export class Watchers {
  // Each is wrapped, so that one function can watch twice.
  readonly #watches = new Set<{ readonly listener: Listener }>();

  get isEmpty(): boolean {
    return this.#watches.size === 0;
  }

  add(listener: Listener): () => void {
    const watch = { listener };
    this.#watches.add(watch);
    return () => void this.#watches.delete(watch);
  }

  /** A watch that begins during the round is not part of it, and one that ends is not called again. */
  notify(hosts: readonly string[] | undefined): void {
    for (const watch of [...this.#watches]) {
      if (this.#watches.has(watch)) watch.listener(hosts);
    }
  }
}

/** The hosts whose assignments the rows change, once each. */
export function assignedHosts(rows: readonly Row[]): string[] {
  return [...new Set(rows.filter((row) => row.table === 'assignments').map((row) => row.key))];
}
