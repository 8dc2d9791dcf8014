import type { Logger } from 'pino';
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
import type { RedisServer } from './client.ts';
import { RedisConnection, type ScriptArguments } from './connection.ts';
import { encodeEdits } from './edits.ts';
import { formerKeyNames, keyIndex, keyNames, noticeChannel } from './keys.ts';
import { encodeNotice, subscribe } from './notices.ts';
import { type ScriptReplies, type StoredHead, versionOf } from './scripts.ts';

/** A batch with this many rows takes no further call. */
const BATCH_ROWS = 1000;
const SCAN_PAGE_ROWS = 1000;
const SCAN_START_AND_END = '0';

/** The `get` calls that were made together, and are sent as one. */
interface GetBatch {
  /** For each row, its table's index and its key. */
  readonly wanted: Array<string | number>;
  readonly reply: Promise<ScriptReplies['viewGet']>;
}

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
  #batch: GetBatch | undefined;
  #closed = false;

  constructor(options: RedisViewOptions) {
    this.#options = options;
    this.#channel = noticeChannel(options.cell);
    const keys = [...keyNames(options.cell), ...formerKeyNames(options.cell)];
    this.#connection = new RedisConnection(options, keys, options.logger);
    this.name = this.#connection.name;
  }

  async head(): Promise<ViewHead | undefined> {
    return decodeHead(await this.#connection.run('viewHead', []));
  }

  async reset(head: ViewHead): Promise<void> {
    await this.#connection.run('viewReset', this.#header(head, undefined));
  }

  async write(onto: ViewHead, next: ViewHead, rows: readonly ViewRow[]): Promise<boolean> {
    const header = this.#header(next, providersWithChangedUsage(rows));
    return (await this.#connection.run('viewWrite', [...header, versionOf(onto), ...encodeEdits(rows)])) === 1;
  }

  async get(ids: readonly RowId[]): Promise<ViewRead<Array<string | undefined>>> {
    if (!this.#batch || this.#batch.wanted.length >= 2 * BATCH_ROWS) this.#batch = this.#startBatch();
    const { wanted, reply } = this.#batch;
    const first = 1 + wanted.length / 2;
    for (const [table, key] of ids) wanted.push(keyIndex(table), key);
    const values = await reply;
    const rows = values.slice(first, first + ids.length).map((row) => row ?? undefined);
    return { head: readableHead(decodeHead(values[0])), rows };
  }

  async list(list: ViewList, after: string | undefined, limit: number): Promise<ViewRead<string[]>> {
    const lowerBound = after === undefined ? '-' : `(${after}`;
    const [head, rows] = await this.#connection.run('viewList', [keyIndex(list), lowerBound, limit]);
    return { head: readableHead(decodeHead(head)), rows };
  }

  async *scan(table: ViewTable): AsyncIterable<string[]> {
    let cursor = SCAN_START_AND_END;
    do {
      const [next, keys] = await this.#connection.run('viewScan', [keyIndex(table), cursor, SCAN_PAGE_ROWS]);
      yield keys;
      cursor = next;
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

  /** One notice wakes the polls of many hosts, and a call to Redis costs more than the few rows of each. */
  #startBatch(): GetBatch {
    const wanted: GetBatch['wanted'] = [];
    const reply = new Promise((resolve) => process.nextTick(resolve)).then(() => {
      if (this.#batch?.wanted === wanted) this.#batch = undefined;
      return this.#connection.run('viewGet', wanted);
    });
    return { wanted, reply };
  }

  #header(head: ViewHead, changed: readonly string[] | undefined): ScriptArguments {
    return [this.#channel, encodeNotice(changed), JSON.stringify(head), versionOf(head)];
  }

  #endSubscription(): void {
    this.#unsubscribe?.();
    this.#unsubscribe = undefined;
  }
}

function decodeHead(head: StoredHead): ViewHead | undefined {
  return head === null ? undefined : JSON.parse(head);
}
