/** Each maps a name to text. packages/state/src/view/rows.ts says what the text is. */
export const VIEW_TABLES = [
  'policy',
  'aggregates',
  'providers',
  'memberships',
  'loads',
  'usage',
  'workloads',
  'instances',
] as const;
export type ViewTable = (typeof VIEW_TABLES)[number];

/** Each is a sorted set of names. They are apart from the tables, because a row changes more often than it is added. */
export const VIEW_LISTS = ['providers:order', 'workloads:order'] as const;
export type ViewList = (typeof VIEW_LISTS)[number];

/** Identifies the ledger state that the view shows. */
export interface ViewHead {
  /** Changes with every write that doesn't lead from one whole commit to another. */
  readonly generation: string;
  /** The id of the ledger that the view mirrors. */
  readonly ledger: string;
  /** The sequence number and the time of the last commit in the view, and the ledger offset of that commit's record. */
  readonly sequence: number;
  readonly time: number;
  readonly offset: number;
  /** False while the rows match no commit: during a rebuild, or between the writes of a very large change. */
  readonly complete: boolean;
  /** In an incomplete view: the message of the ViewTooLarge that keeps it from being built. */
  readonly problem?: string;
}

/** Neither the key nor the value may contain NUL. */
export interface ViewRow {
  readonly table: ViewTable | ViewList;
  readonly key: string;
  /** Null removes the row. A list keeps no value. */
  readonly value: string | null;
}

export type RowId = readonly [table: ViewTable, key: string];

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
 * unreachable, every call rejects with ViewUnavailable within seconds. `get` and `list` also reject while it is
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
  /** Reads all the rows at one instant. */
  get(ids: readonly RowId[]): Promise<ViewRead<Array<string | undefined>>>;
  /** Up to `limit` names that come after `after`, in the order of their UTF-8 bytes. */
  list(list: ViewList, after: string | undefined, limit: number): Promise<ViewRead<string[]>>;
  /** Yields a table's keys in pages, for the audit. One that exists throughout appears at least once. */
  scan(table: ViewTable): AsyncIterable<string[]>;
  /**
   * Calls the listener after each write with the providers whose `usage` rows changed, or with undefined when any row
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

export function providersWithChangedUsage(rows: readonly ViewRow[]): string[] {
  return rows.filter((row) => row.table === 'usage').map((row) => row.key);
}
