import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { createClient, type RedisServer } from './redis-client.ts';
import { type Replies, SCRIPTS } from './redis-scripts.ts';
import { ViewUnavailable } from './view.ts';

export type ScriptArguments = ReadonlyArray<string | number>;

type Scripted = { [Name in keyof Replies]: (keysAndArguments: ScriptArguments) => Promise<Replies[Name]> };

/** Runs the scripts on one cell's keys. Whatever goes wrong becomes ViewUnavailable. */
export class RedisConnection {
  readonly name: string;
  readonly #client: Redis & Scripted;
  readonly #keys: ScriptArguments;
  readonly #firstAttempt: Promise<void>;
  #lastFault: string | undefined;

  constructor(server: RedisServer, keys: readonly string[], logger: Logger) {
    const client = createClient(server);
    for (const [name, lua] of Object.entries(SCRIPTS)) {
      client.defineCommand(name, { lua, numberOfKeys: keys.length });
    }
    const { path, host, port } = client.options;
    this.name = `Redis at ${path ?? `${host}:${port}`}`;
    this.#client = client as Redis & Scripted;
    this.#keys = keys;
    client.on('error', ({ message, code }: NodeJS.ErrnoException) => {
      // When every address of a host refuses, Node's error has a code but no message.
      this.#lastFault = message || code;
      logger.debug({ cause: this.#lastFault }, `no connection to ${this.name}`);
    });
    client.on('ready', () => {
      this.#lastFault = undefined;
    });
    // Its failure is an error event too.
    this.#firstAttempt = client.connect().catch(() => {});
  }

  async run<Name extends keyof Replies>(
    script: Name,
    scriptArguments: ScriptArguments,
  ): Promise<Replies[Name]> {
    await this.#firstAttempt;
    const scripts: Scripted = this.#client;
    try {
      return await scripts[script](this.#keys.concat(scriptArguments));
    } catch (error) {
      // The error is not kept as a cause: it holds the command's arguments, which may be megabytes of rows.
      throw new ViewUnavailable(this.#explain(error as Error));
    }
  }

  close(): void {
    this.#client.disconnect();
  }

  #explain(error: Error): string {
    if (error.name === 'ReplyError') return `${this.name} refused: ${error.message}`;
    const fault =
      this.#client.status === 'ready' ? error.message : (this.#lastFault ?? 'the connection is closed');
    return `${this.name} is away: ${fault}`;
  }
}
