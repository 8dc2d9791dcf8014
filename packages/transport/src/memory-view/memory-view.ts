import {
  fillInUsage,
  hostsWithChangedAssignments,
  type ListedTable,
  readableHead,
  type View,
  type ViewHead,
  type ViewListener,
  type ViewRead,
  type ViewRow,
  type ViewTable,
  Watchers,
} from '../view/view.ts';
import { MemoryTable } from './memory-table.ts';

const SCAN_PAGE_ROWS = 1000;

/** The view in process memory. It uses no timers or I/O, so it also runs in virtual time. */
export class MemoryView implements View {
  readonly name = 'the in-process view';
  readonly #watchers = new Watchers();
  readonly #tables: Record<ViewTable, MemoryTable> = {
    entities: new MemoryTable(),
    providers: new MemoryTable(),
    usage: new MemoryTable(),
    workloads: new MemoryTable(),
    assignments: new MemoryTable(),
    roots: new MemoryTable(),
  };
  #head: ViewHead | undefined;

  async head(): Promise<ViewHead | undefined> {
    return this.#head;
  }

  async reset(head: ViewHead): Promise<void> {
    for (const table of Object.values(this.#tables)) table.clear();
    this.#head = head;
    this.#watchers.notify(undefined);
  }

  async write(onto: ViewHead, next: ViewHead, rows: readonly ViewRow[]): Promise<boolean> {
    if (this.#head?.generation !== onto.generation || this.#head.sequence !== onto.sequence) return false;
    for (const { table, key, value } of rows) {
      if (value === null) this.#tables[table].delete(key);
      else this.#tables[table].set(key, value);
    }
    this.#head = next;
    if (!this.#watchers.isEmpty) this.#watchers.notify(hostsWithChangedAssignments(rows));
    return true;
  }

  async get(table: ViewTable, keys: readonly string[]): Promise<ViewRead<Array<string | undefined>>> {
    return {
      head: readableHead(this.#head),
      rows: keys.map((key) => this.#withUsage(table, key, this.#tables[table].get(key))),
    };
  }

  async list(table: ListedTable, after: string | undefined, limit: number): Promise<ViewRead<Array<[string, string]>>> {
    const rows = this.#tables[table].list(after, limit);
    return {
      head: readableHead(this.#head),
      rows: rows.map(([key, row]) => [key, this.#withUsage(table, key, row) ?? row]),
    };
  }

  async *scan(): AsyncIterable<ViewRead<string[]>> {
    let rows: string[] = [];
    for (const value of this.#tables.entities.values()) {
      if (rows.push(value) < SCAN_PAGE_ROWS) continue;
      yield { head: readableHead(this.#head), rows };
      rows = [];
    }
    yield { head: readableHead(this.#head), rows };
  }

  watch(listener: ViewListener): () => void {
    return this.#watchers.add(listener);
  }

  /** Does nothing, because several services share one instance. */
  async close(): Promise<void> {}

  #withUsage(table: ViewTable, key: string, row: string | undefined): string | undefined {
    return row && table === 'providers' ? fillInUsage(row, this.#tables.usage.get(key)) : row;
  }
}
