import { filledIn } from './blanks.ts';
import { MemoryTable } from './memory-table.ts';
import { readableHead } from './readable.ts';
import type { Head, ListedTable, Reading, Row, Table, View } from './view.ts';
import { assignedHosts, type Listener, Watchers } from './watchers.ts';

const SCAN_PAGE_ROWS = 1000;

/** The view in this process. It uses no timers or I/O, so it runs on the simulator's clock too. */
export class MemoryView implements View {
  readonly name = 'the in-process view';
  readonly #watchers = new Watchers();
  readonly #tables: Record<Table, MemoryTable> = {
    entities: new MemoryTable(),
    providers: new MemoryTable(),
    usage: new MemoryTable(),
    workloads: new MemoryTable(),
    assignments: new MemoryTable(),
    roots: new MemoryTable(),
  };
  #head: Head | undefined;

  async head(): Promise<Head | undefined> {
    return this.#head;
  }

  async reset(head: Head): Promise<void> {
    for (const table of Object.values(this.#tables)) table.clear();
    this.#head = head;
    this.#watchers.notify(undefined);
  }

  async write(onto: Head, next: Head, rows: readonly Row[]): Promise<boolean> {
    if (this.#head?.generation !== onto.generation || this.#head.sequence !== onto.sequence) return false;
    for (const { table, key, value } of rows) {
      if (value === null) this.#tables[table].delete(key);
      else this.#tables[table].set(key, value);
    }
    this.#head = next;
    if (!this.#watchers.isEmpty) this.#watchers.notify(assignedHosts(rows));
    return true;
  }

  async get(table: Table, keys: readonly string[]): Promise<Reading<Array<string | undefined>>> {
    return {
      head: readableHead(this.#head),
      rows: keys.map((key) => this.#whole(table, key, this.#tables[table].get(key))),
    };
  }

  async list(
    table: ListedTable,
    after: string | undefined,
    limit: number,
  ): Promise<Reading<Array<[string, string]>>> {
    const rows = this.#tables[table].list(after, limit);
    return {
      head: readableHead(this.#head),
      rows: rows.map(([key, row]) => [key, this.#whole(table, key, row) ?? row]),
    };
  }

  async *scan(): AsyncIterable<Reading<string[]>> {
    let rows: string[] = [];
    for (const value of this.#tables.entities.values()) {
      if (rows.push(value) < SCAN_PAGE_ROWS) continue;
      yield { head: readableHead(this.#head), rows };
      rows = [];
    }
    yield { head: readableHead(this.#head), rows };
  }

  watch(listener: Listener): () => void {
    return this.#watchers.add(listener);
  }

  /** Several services share one, so closing it takes nothing away from the others. */
  async close(): Promise<void> {}

  #whole(table: Table, key: string, row: string | undefined): string | undefined {
    return row && table === 'providers' ? filledIn(row, this.#tables.usage.get(key)) : row;
  }
}
