import type { ViewRow } from './view.ts';

export type ViewListener = (hosts: readonly string[] | undefined) => void;

export class Watchers {
  // Each listener is wrapped, so that the same function can be added twice.
  readonly #watches = new Set<{ readonly listener: ViewListener }>();

  get isEmpty(): boolean {
    return this.#watches.size === 0;
  }

  add(listener: ViewListener): () => void {
    const watch = { listener };
    this.#watches.add(watch);
    return () => void this.#watches.delete(watch);
  }

  /** A listener that is added during this call is not called, and neither is one that is removed before its turn. */
  notify(hosts: readonly string[] | undefined): void {
    for (const watch of [...this.#watches]) {
      if (this.#watches.has(watch)) watch.listener(hosts);
    }
  }
}

export function hostsWithChangedAssignments(rows: readonly ViewRow[]): string[] {
  return [...new Set(rows.filter((row) => row.table === 'assignments').map((row) => row.key))];
}
