import { isIP } from 'node:net';
import type { SecureContext } from 'node:tls';
import { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { ViewUnavailable } from '../view/view.ts';
import { SCRIPTS, type ScriptReplies } from './scripts.ts';

const TIMEOUT_MS = 2000;
const RECONNECT_STEP_MS = 50;
const MAX_RECONNECT_DELAY_MS = 1000;

export interface RedisServer {
  /** The URL includes any user name and password. */
  readonly url: string;
  /** The certificates for a `rediss://` URL. */
  readonly tls?: SecureContext;
  /** 2 s by default. */
  readonly commandTimeoutMs?: number;
}

/**
 * Creates a client, not yet connected, that reconnects forever but never queues commands: a command fails if it can't
 * be sent now or its connection breaks. So nothing piles up during an outage, and nothing is sent twice.
 */
export function createClient({ url, tls, commandTimeoutMs = TIMEOUT_MS }: RedisServer): Redis {
  const host = new URL(url).hostname.replace(/^\[|\]$/g, '');
  return new Redis(url, {
    ...(tls && { tls: { secureContext: tls, servername: isIP(host) ? undefined : host } }),
    lazyConnect: true,
    retryStrategy: (attempt) => Math.min(attempt * RECONNECT_STEP_MS, MAX_RECONNECT_DELAY_MS),
    enableOfflineQueue: false,
    maxRetriesPerRequest: 0,
    autoResendUnfulfilledCommands: false,
    autoResubscribe: false,
    connectTimeout: TIMEOUT_MS,
    commandTimeout: commandTimeoutMs,
    // A hung server leaves its connection open, so reconnect after this long without data.
    socketTimeout: commandTimeoutMs,
    disconnectTimeout: 0,
    // These would make a call wait longer: the first while Redis loads a dump, the second during its maintenance.
    enableReadyCheck: false,
    maintNotifications: 'disabled',
  });
}

export type ScriptArguments = ReadonlyArray<string | number>;

type ScriptCommands = {
  [Name in keyof ScriptReplies]: (keysAndArguments: ScriptArguments) => Promise<ScriptReplies[Name]>;
};

/** Runs the Lua scripts on one cell's keys. Every failure is thrown as ViewUnavailable. */
export class RedisConnection {
  readonly name: string;
  readonly #client: Redis & ScriptCommands;
  readonly #keys: ScriptArguments;
  readonly #firstAttempt: Promise<void>;
  #lastError: string | undefined;

  constructor(server: RedisServer, keys: readonly string[], logger: Logger) {
    const client = createClient(server);
    for (const [name, lua] of Object.entries(SCRIPTS)) {
      client.defineCommand(name, { lua, numberOfKeys: keys.length });
    }
    const { path, host, port } = client.options;
    this.name = `Redis at ${path ?? `${host}:${port}`}`;
    this.#client = client as Redis & ScriptCommands;
    this.#keys = keys;
    client.on('error', ({ message, code }: NodeJS.ErrnoException) => {
      // When every address of a host refuses the connection, Node's error has a code but no message.
      this.#lastError = message || code;
      logger.debug({ cause: this.#lastError }, `no connection to ${this.name}`);
    });
    client.on('ready', () => {
      this.#lastError = undefined;
    });
    // A failure to connect is also emitted as an `error` event.
    this.#firstAttempt = client.connect().catch(() => {});
  }

  async run<Name extends keyof ScriptReplies>(
    script: Name,
    scriptArguments: ScriptArguments,
  ): Promise<ScriptReplies[Name]> {
    await this.#firstAttempt;
    const scripts: ScriptCommands = this.#client;
    try {
      return await scripts[script](this.#keys.concat(scriptArguments));
    } catch (error) {
      // The error is not kept as a cause, because it holds the command's arguments, which may be megabytes of rows.
      throw new ViewUnavailable(this.#explain(error as Error));
    }
  }

  close(): void {
    this.#client.disconnect();
  }

  #explain(error: Error): string {
    if (error.name === 'ReplyError') return `${this.name} refused: ${error.message}`;
    const cause = this.#client.status === 'ready' ? error.message : (this.#lastError ?? 'the connection is closed');
    return `${this.name} is away: ${cause}`;
  }
}
