import type { Logger } from 'pino';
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
import type { RedisServer } from './client.ts';
import { RedisConnection, type ScriptArguments } from './connection.ts';
import { encodeEdits } from './edits.ts';
import { keyNames, noticeChannel, orderIndex, rowsIndex } from './keys.ts';
import { encodeNotice, subscribe } from './notices.ts';
import { decodeHead, encodeHead, type StoredRead, type StoredRows } from './scripts.ts';

const SCAN_PAGE_ROWS = 1000;
const SCAN_START_AND_END = '0';

export interface RedisViewOptions extends RedisServer {
  readonly cell: string;
  readonly logger: Logger;
}

/** The view in Redis. Every call is one Lua script, and so is atomic. */
export class RedisView implements View {
  readonly name: string;
  readonly #options: RedisViewOptions;
  readonly #channel: string;
  readonly #connection: RedisConnection;
  readonly #watchers = new Watchers();
  #unsubscribe: (() => void) | undefined;
  #closed = false;

  constructor(options: RedisViewOptions) {
    this.#options = options;
    this.#channel = noticeChannel(options.cell);
    this.#connection = new RedisConnection(options, keyNames(options.cell), options.logger);
    this.name = this.#connection.name;
  }

  async head(): Promise<ViewHead | undefined> {
    const head = await this.#connection.run('viewHead', []);
    return head === null ? undefined : decodeHead(head);
  }

  async reset(head: ViewHead): Promise<void> {
    await this.#connection.run('viewReset', [this.#channel, encodeNotice(undefined), ...encodeHead(head)]);
  }

  async write(onto: ViewHead, next: ViewHead, rows: readonly ViewRow[]): Promise<boolean> {
    const notice = encodeNotice(hostsWithChangedAssignments(rows));
    const header: ScriptArguments = [this.#channel, notice, ...encodeHead(next), onto.generation, onto.sequence];
    return (await this.#connection.run('viewWrite', header.concat(encodeEdits(rows)))) === 1;
  }

  async get(table: ViewTable, keys: readonly string[]): Promise<ViewRead<Array<string | undefined>>> {
    const { head, rows } = decodeRead(await this.#connection.run('viewGet', [rowsIndex(table), ...keys]));
    return { head, rows: rowsWithUsage(rows) };
  }

  async list(table: ListedTable, after: string | undefined, limit: number): Promise<ViewRead<Array<[string, string]>>> {
    const lowerBound = after === undefined ? '-' : `(${after}`;
    const reply = await this.#connection.run('viewList', [rowsIndex(table), orderIndex(table), lowerBound, limit]);
    const { head, rows } = decodeRead(reply);
    const [keys, values] = [rows[0], rowsWithUsage(rows[1])];
    return { head, rows: keys.map((key, index) => [key, values[index] as string]) };
  }

  async *scan(): AsyncIterable<ViewRead<string[]>> {
    let cursor = SCAN_START_AND_END;
    do {
      const reply = await this.#connection.run('viewScan', [rowsIndex('entities'), cursor, SCAN_PAGE_ROWS]);
      const { head, rows } = decodeRead(reply);
      const [nextCursor, values] = rows;
      yield { head, rows: values };
      cursor = nextCursor;
    } while (cursor !== SCAN_START_AND_END);
  }

  watch(listener: ViewListener): () => void {
    const remove = this.#watchers.add(listener);
    if (!this.#closed) {
      const server = this.#options;
      this.#unsubscribe ??= subscribe(server, this.#channel, (hosts) => this.#watchers.notify(hosts), server.logger);
    }
    return () => {
      remove();
      if (this.#watchers.isEmpty) this.#endSubscription();
    };
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#endSubscription();
    this.#connection.close();
  }

  #endSubscription(): void {
    this.#unsubscribe?.();
    this.#unsubscribe = undefined;
  }
}

function rowsWithUsage([values, usage]: StoredRows): Array<string | undefined> {
  return values.map((value, index) => (value === null ? undefined : fillInUsage(value, usage[index])));
}

function decodeRead<T>([head, rows]: StoredRead<T>): ViewRead<T> {
  // A script omits the rows only if the head is missing or incomplete, and then `readableHead` throws.
  return { head: readableHead(head && decodeHead(head)), rows: rows as T };
}
