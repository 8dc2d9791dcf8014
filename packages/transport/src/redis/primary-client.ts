import { randomInt } from 'node:crypto';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { type Address, parseAddress } from '../network/address.ts';
import { createClient, type RedisServer, reconnectDelayMs, tlsOptions } from './client.ts';

const CHECK_EVERY_MS = 1000;
/** A client that is sent on more often than this while it first connects stops holding back its callers. */
const MAX_FIRST_REDIRECTS = 3;
const MOVED = /^MOVED \d+ (\S+)/;
const REPLICA = 'it is a replica, whose view may be old; Berth needs the address of the primary';
const SENTINEL =
  'it is a Sentinel; list it in BERTH_REDIS_SENTINELS, and give the URL the name of the primary as its host';

type ClusterSlots = Array<[first: number, last: number, ...nodes: Array<[host: string | null, port: number]>]>;

/**
 * A connection that stays on the primary that holds one key. A demoted primary keeps its connections and goes on
 * answering reads, so the server's role is checked every second, and a wrong server is left. The next connection looks
 * up the host's name or asks the Sentinels again. All of a cell's keys are in one slot, so a Redis Cluster needs no
 * more than following MOVED, and trying the other nodes when this one is gone.
 */
export class PrimaryClient {
  readonly name: string;
  readonly redis: Redis;
  /** Resolves once the first connection is usable or has failed. */
  readonly firstAttempt: Promise<void>;
  readonly #server: RedisServer;
  readonly #key: string;
  readonly #logger: Logger;
  readonly #onUsable: () => void;
  readonly #seed: Address;
  readonly #checks: NodeJS.Timeout;
  /** The nodes of a Redis Cluster. Any of them, or the seed, can say where the key is. */
  #nodes: Address[] = [];
  #movedTo: Address | undefined;
  #isUsable = false;
  #lastError: string | undefined;
  #databaseError: string | undefined;
  #failures = 0;
  #endFirstAttempt = (): void => {};

  /** `onUsable` is called for each new connection that passes the check. */
  constructor(server: RedisServer, key: string, logger: Logger, onUsable = (): void => {}) {
    this.#server = server;
    this.#key = key;
    this.#logger = logger;
    this.#onUsable = onUsable;
    this.firstAttempt = new Promise((resolve) => {
      this.#endFirstAttempt = resolve;
    });
    this.redis = createClient(server, {
      retryStrategy: () => this.#prepareReconnect(),
      reconnectOnError: (error) => this.#isWrongServer(error),
    });
    const { path, host = '', port = 0, db } = this.redis.options;
    this.#seed = { host, port };
    this.name = server.sentinels
      ? `Redis ${host} of the Sentinels at ${server.sentinels.addresses.join()}`
      : `Redis at ${path ?? `${host}:${port}`}`;
    this.redis.on('error', ({ message, code, command }: NodeJS.ErrnoException & { command?: { name: string } }) => {
      // ioredis would go on in database 0.
      if (command?.name === 'select') this.#databaseError = `can't use its database ${db}: ${message}`;
      // When every address of a host refuses the connection, Node's error has a code but no message.
      else this.#fail(message || String(code));
    });
    this.redis.on('ready', () => void this.#check());
    this.#checks = setInterval(() => this.#isUsable && void this.#check(), CHECK_EVERY_MS);
    // A failure to connect is also emitted as an `error` event.
    this.redis.connect().catch(() => {});
  }

  /** Why no command may be sent now, or undefined if one may. */
  get unusable(): string | undefined {
    return this.#isUsable && this.redis.status === 'ready'
      ? undefined
      : (this.#lastError ?? 'the connection is closed');
  }

  reconnect(cause: string): void {
    this.#fail(cause);
    if (this.redis.status === 'ready') this.redis.disconnect(true);
  }

  close(): void {
    clearInterval(this.#checks);
    this.#fail('the connection is closed');
    this.redis.disconnect();
  }

  async #check(): Promise<void> {
    const { stream } = this.redis;
    // HELLO needs no permission, unlike ROLE and INFO. A server or proxy without it is taken to be a primary.
    const hello = (await this.redis.call('HELLO').catch(() => [])) as unknown[];
    const [mode, role] = ['mode', 'role'].map((field) => hello[hello.indexOf(field) + 1]);
    if (mode === 'cluster') await this.#checkSlot();
    if (this.redis.stream !== stream || !stream.writable) return;
    const wrongRole = mode === 'sentinel' ? SENTINEL : role === 'replica' && mode !== 'cluster' ? REPLICA : undefined;
    const problem = wrongRole ?? this.#databaseError;
    if (problem) return this.reconnect(problem);
    if (this.#isUsable) return;
    [this.#isUsable, this.#lastError, this.#failures] = [true, undefined, 0];
    this.#endFirstAttempt();
    this.#onUsable();
  }

  /** A node that doesn't serve the key answers MOVED, which `#isWrongServer` follows. */
  async #checkSlot(): Promise<void> {
    const slots = (await this.redis.call('CLUSTER', 'SLOTS').catch(() => undefined)) as ClusterSlots | undefined;
    const listed = slots?.flatMap(([_first, _last, ...nodes]) => nodes.map(([host, port]) => this.#nodeAt(host, port)));
    if (listed) this.#nodes = listed;
    await this.redis.exists(this.#key).catch(() => {});
  }

  #isWrongServer({ message }: Error): boolean {
    const target = MOVED.exec(message)?.[1];
    if (target) {
      const { host, port } = parseAddress(target);
      this.#movedTo = this.#nodeAt(host, port);
      this.#isUsable = false;
      this.#lastError = `the cell's keys have moved to ${target}`;
    } else if (message.includes('READONLY')) this.#fail(REPLICA);
    else return false;
    return true;
  }

  /** A node that doesn't know its own address is on the same host as the one that names it. */
  #nodeAt(host: string | null, port: number): Address {
    return { host: host || (this.redis.options.host as string), port };
  }

  /** Chooses the address for the next connection, and returns how long to wait before it. */
  #prepareReconnect(): number {
    if (!this.#movedTo || this.#failures >= MAX_FIRST_REDIRECTS) this.#endFirstAttempt();
    const next = this.#movedTo ?? this.#nodes[randomInt(this.#nodes.length + 1)] ?? this.#seed;
    const tls = tlsOptions(this.#server, next.host, this.#seed.host);
    if (!this.#server.sentinels) Object.assign(this.redis.options, next, { tls });
    [this.#isUsable, this.#movedTo, this.#databaseError] = [false, undefined, undefined];
    return reconnectDelayMs(++this.#failures);
  }

  #fail(cause: string): void {
    this.#isUsable = false;
    this.#lastError = cause;
    this.#logger.debug({ cause }, `no connection to ${this.name}`);
    this.#endFirstAttempt();
  }
}
