import { getOrInsert } from '@berth/base';
import {
  providersWithChangedUsage,
  type RowId,
  readableHead,
  type View,
  type ViewHead,
  type ViewList,
  type ViewListener,
  type ViewRead,
  type ViewRow,
  type ViewTable,
  Watchers,
} from '../view/view.ts';
import { MemoryTable } from './memory-table.ts';

/** The view in process memory. It uses no timers or I/O, so it also runs in virtual time. */
export class MemoryView implements View {
  readonly name = 'the in-process view';
  readonly #watchers = new Watchers();
  readonly #tables = new Map<ViewRow['table'], MemoryTable>();
  #head: ViewHead | undefined;

  async head(): Promise<ViewHead | undefined> {
    return this.#head;
  }

  async reset(head: ViewHead): Promise<void> {
    this.#tables.clear();
    this.#head = head;
    this.#watchers.notify(undefined);
  }

  async write(onto: ViewHead, next: ViewHead, rows: readonly ViewRow[]): Promise<boolean> {
    if (this.#head?.generation !== onto.generation || this.#head.sequence !== onto.sequence) return false;
    for (const { table, key, value } of rows) {
      if (value === null) this.#table(table).delete(key);
      else this.#table(table).set(key, value);
    }
    this.#head = next;
    if (!this.#watchers.isEmpty) this.#watchers.notify(providersWithChangedUsage(rows));
    return true;
  }

  async get(ids: readonly RowId[]): Promise<ViewRead<Array<string | undefined>>> {
    return { head: readableHead(this.#head), rows: ids.map(([table, key]) => this.#table(table).get(key)) };
  }

  async list(list: ViewList, after: string | undefined, limit: number): Promise<ViewRead<string[]>> {
    return { head: readableHead(this.#head), rows: this.#table(list).list(after, limit) };
  }

  async *scan(table: ViewTable): AsyncIterable<string[]> {
    yield this.#table(table).keys();
  }

  watch(listener: ViewListener): () => void {
    return this.#watchers.add(listener);
  }

  /** Does nothing, because several services share one instance. */
  async close(): Promise<void> {}

  #table(name: ViewRow['table']): MemoryTable {
    return getOrInsert(this.#tables, name, () => new MemoryTable());
  }
}
