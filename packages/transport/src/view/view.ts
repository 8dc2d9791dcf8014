/**
 * `entities` mirrors the ledger by record key, so that a scheduler can start from it. The other tables hold what the
 * gateway serves, by provider or workload name. `roots` maps each child provider to its root. A `providers` row is
 * returned with its numbers filled in from `usage`.
 */
export type ViewTable = 'entities' | 'providers' | 'usage' | 'workloads' | 'assignments' | 'roots';

/** The tables that can be listed in order. */
export type ListedTable = Extract<ViewTable, 'providers' | 'workloads'>;

/** Identifies the ledger state that the view shows. */
export interface ViewHead {
  /** Changes whenever the view is rebuilt from scratch. */
  readonly generation: string;
  /** The id of the ledger that the view mirrors. */
  readonly ledger: string;
  /** The sequence number of the last commit in the view, and the ledger offset of that commit's record. */
  readonly sequence: number;
  readonly offset: number;
  /** False while the generation is being built. */
  readonly complete: boolean;
  /** In an incomplete view: the message of the ViewTooLarge that keeps it from being built. */
  readonly problem?: string;
}

export interface ViewRow {
  readonly table: ViewTable;
  readonly key: string;
  /** Null removes the row. */
  readonly value: string | null;
}

/** Rows, and the view's head at the instant when they were read. */
export interface ViewRead<T> {
  readonly head: ViewHead;
  readonly rows: T;
}

/** The view is unreachable, missing or being built. The message says which. */
export class ViewUnavailable extends Error {}

export class ViewTooLarge extends ViewUnavailable {
  constructor(viewName: string, evidence: string) {
    super(`${viewName} is too small for the view: ${evidence}; raise its maxmemory`);
  }
}

/**
 * One cell's read cache of the ledger. It may be lost, or revert to an older state, at any moment. While it is
 * unreachable, every call rejects with ViewUnavailable within seconds. `get`, `list` and `scan` also reject while it is
 * incomplete.
 */
export interface View {
  /** The name to use in a message such as "waiting for Redis at 127.0.0.1:6379". It contains no password. */
  readonly name: string;
  /** Undefined when the view, or any part of it, is missing. */
  head(): Promise<ViewHead | undefined>;
  /** Deletes every row and starts a new generation. */
  reset(head: ViewHead): Promise<void>;
  /** Compare-and-set: writes the rows and `next` only if the view is at `onto`'s generation and sequence. */
  write(onto: ViewHead, next: ViewHead, rows: readonly ViewRow[]): Promise<boolean>;
  get(table: ViewTable, keys: readonly string[]): Promise<ViewRead<Array<string | undefined>>>;
  /** Up to `limit` rows whose keys come after `after`, in the order of their UTF-8 bytes. */
  list(table: ListedTable, after: string | undefined, limit: number): Promise<ViewRead<Array<[string, string]>>>;
  /** Yields `entities` values in pages. A row written during the scan may be missed, repeated, old or new. */
  scan(): AsyncIterable<ViewRead<string[]>>;
  /**
   * Calls the listener after each write with the hosts whose `assignments` rows changed, or with undefined when any row
   * may have changed: after a reset, or when change notices may have been missed. Returns the function that ends the
   * watch.
   */
  watch(listener: ViewListener): () => void;
  close(): Promise<void>;
}

/** Returns the head, or throws ViewUnavailable if the view is missing or incomplete. */
export function readableHead(head: ViewHead | undefined): ViewHead {
  if (head === undefined) throw new ViewUnavailable('the view is missing');
  if (!head.complete) throw new ViewUnavailable(head.problem ?? 'the view is being built');
  return head;
}

/**
 * A provider's document is long, and a placement changes only a few numbers in it. So its `providers` row has this
 * placeholder for each of those numbers, and its `usage` row has the numbers, separated by the same character. JSON
 * text never contains it.
 */
export const USAGE_PLACEHOLDER = '\0';

export function fillInUsage(row: string, usage: string | null | undefined): string {
  const values = usage?.split(USAGE_PLACEHOLDER) ?? [];
  let next = 0;
  return row.replaceAll(USAGE_PLACEHOLDER, () => values[next++] ?? USAGE_PLACEHOLDER);
}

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
