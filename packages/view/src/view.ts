/**
 * `entities` mirrors the ledger, by record key, so that a scheduler can start from it. The others hold what the
 * gateway serves, by provider or workload name; `roots` names the root of each child provider. A row of `providers`
 * is read with its blanks filled in from `usage`.
 */
export type Table = 'entities' | 'providers' | 'usage' | 'workloads' | 'assignments' | 'roots';

/** The tables that can be listed in order. */
export type ListedTable = Extract<Table, 'providers' | 'workloads'>;

/** Which state the view shows. */
export interface Head {
  /** Changes whenever the view is built again from nothing. */
  readonly generation: string;
  /** The id of the ledger that it mirrors. */
  readonly ledger: string;
  /** The last commit in it, and the offset of that commit's record in the ledger. */
  readonly sequence: number;
  readonly offset: number;
  /** False while the generation is being built. */
  readonly complete: boolean;
}

export interface Row {
  readonly table: Table;
  readonly key: string;
  /** Null removes the row. */
  readonly value: string | null;
}

/** Rows, and the head that they were read under in the same instant. */
export interface Reading<T> {
  readonly head: Head;
  readonly rows: T;
}

/** The view is away, missing or being built. The message says which. */
export class ViewUnavailable extends Error {}

/**
 * One cell's cache of the ledger. It may vanish or fall back in time at any moment. While it can't be reached,
 * every call rejects with ViewUnavailable, within seconds; so do `get`, `list` and `scan` unless it is complete.
 */
export interface View {
  /** What to call it in a message such as "waiting for Redis at 127.0.0.1:6379". It holds no password. */
  readonly name: string;
  /** Undefined when the view, or any part of it, is missing. */
  head(): Promise<Head | undefined>;
  /** Drops every row and starts a generation. */
  reset(head: Head): Promise<void>;
  /** Atomically writes the rows and the next head, but only onto the given generation and sequence. */
  write(onto: Head, next: Head, rows: readonly Row[]): Promise<boolean>;
  get(table: Table, keys: readonly string[]): Promise<Reading<Array<string | undefined>>>;
  /** Up to `limit` rows whose keys come after the given one, in the order of their UTF-8 bytes. */
  list(
    table: ListedTable,
    after: string | undefined,
    limit: number,
  ): Promise<Reading<Array<[string, string]>>>;
  /** The `entities` values, a page at a time. One that is written meanwhile may be missed, old, new or repeated. */
  scan(): AsyncIterable<Reading<string[]>>;
  /**
   * Calls back after each write with the keys of its `assignments` rows, or with undefined when any row may have
   * changed: after a reset, or when notices may have been missed. Returns the function that ends the watch.
   */
  watch(listener: (hosts: readonly string[] | undefined) => void): () => void;
  close(): Promise<void>;
}
