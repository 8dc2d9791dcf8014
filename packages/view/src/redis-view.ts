import type { Logger } from 'pino';
import { filledIn } from './blanks.ts';
import { readableHead } from './readable.ts';
import type { RedisServer } from './redis-client.ts';
import { RedisConnection, type ScriptArguments } from './redis-connection.ts';
import { encodeEdits } from './redis-edits.ts';
import { keyNames, noticeChannel, orderIndex, rowsIndex } from './redis-keys.ts';
import { encodeNotice, subscribe } from './redis-notices.ts';
import { decodeHead, encodeHead, type StoredReading, type StoredRows } from './redis-scripts.ts';
import type { Head, ListedTable, Reading, Row, Table, View } from './view.ts';
import { assignedHosts, type Listener, Watchers } from './watchers.ts';

const SCAN_PAGE_ROWS = 1000;
const SCAN_START_AND_END = '0';

export interface RedisViewOptions extends RedisServer {
  readonly cell: string;
  readonly logger: Logger;
}

/** The view in Redis. Every call is one script, so it sees or makes one consistent state. */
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

  async head(): Promise<Head | undefined> {
    const head = await this.#connection.run('viewHead', []);
    return head === null ? undefined : decodeHead(head);
  }

  async reset(head: Head): Promise<void> {
    await this.#connection.run('viewReset', [this.#channel, encodeNotice(undefined), ...encodeHead(head)]);
  }

  async write(onto: Head, next: Head, rows: readonly Row[]): Promise<boolean> {
    const notice = encodeNotice(assignedHosts(rows));
    const opening: ScriptArguments = [
      this.#channel,
      notice,
      ...encodeHead(next),
      onto.generation,
      onto.sequence,
    ];
    return (await this.#connection.run('viewWrite', opening.concat(encodeEdits(rows)))) === 1;
  }

  async get(table: Table, keys: readonly string[]): Promise<Reading<Array<string | undefined>>> {
    const { head, rows } = decodeReading(await this.#connection.run('viewGet', [rowsIndex(table), ...keys]));
    return { head, rows: wholeRows(rows) };
  }

  async list(
    table: ListedTable,
    after: string | undefined,
    limit: number,
  ): Promise<Reading<Array<[string, string]>>> {
    const lowerBound = after === undefined ? '-' : `(${after}`;
    const reply = await this.#connection.run('viewList', [
      rowsIndex(table),
      orderIndex(table),
      lowerBound,
      limit,
    ]);
    const { head, rows } = decodeReading(reply);
    const [keys, values] = [rows[0], wholeRows(rows[1])];
    return { head, rows: keys.map((key, index) => [key, values[index] as string]) };
  }

  async *scan(): AsyncIterable<Reading<string[]>> {
    let cursor = SCAN_START_AND_END;
    do {
      const reply = await this.#connection.run('viewScan', [rowsIndex('entities'), cursor, SCAN_PAGE_ROWS]);
      const { head, rows } = decodeReading(reply);
      const [nextCursor, values] = rows;
      yield { head, rows: values };
      cursor = nextCursor;
    } while (cursor !== SCAN_START_AND_END);
  }

  watch(listener: Listener): () => void {
    const remove = this.#watchers.add(listener);
    if (!this.#closed) {
      const server = this.#options;
      this.#unsubscribe ??= subscribe(
        server,
        this.#channel,
        (hosts) => this.#watchers.notify(hosts),
        server.logger,
      );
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

function wholeRows([values, usage]: StoredRows): Array<string | undefined> {
  return values.map((value, index) => (value === null ? undefined : filledIn(value, usage[index])));
}

function decodeReading<T>([head, rows]: StoredReading<T>): Reading<T> {
  // A script leaves the rows out only under a head that is not readable.
  return { head: readableHead(head && decodeHead(head)), rows: rows as T };
}
