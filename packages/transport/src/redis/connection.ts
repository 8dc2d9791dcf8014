import type { Logger } from 'pino';
import { ViewTooLarge, ViewUnavailable } from '../view/view.ts';
import type { RedisServer } from './client.ts';
import { PrimaryClient } from './primary-client.ts';
import { SCRIPTS, type ScriptReplies } from './scripts.ts';

export type ScriptArguments = ReadonlyArray<string | number>;

type ScriptCommands = {
  [Name in keyof ScriptReplies]: (keysAndArguments: ScriptArguments) => Promise<ScriptReplies[Name]>;
};

/** Runs the Lua scripts on one cell's keys. Every failure is thrown as ViewUnavailable. */
export class RedisConnection {
  readonly name: string;
  readonly #client: PrimaryClient;
  readonly #keys: ScriptArguments;

  constructor(server: RedisServer, keys: readonly string[], logger: Logger) {
    this.#client = new PrimaryClient(server, keys[0] as string, logger);
    this.#keys = keys;
    this.name = this.#client.name;
    for (const [name, lua] of Object.entries(SCRIPTS)) {
      this.#client.redis.defineCommand(name, { lua, numberOfKeys: keys.length });
    }
  }

  async run<Name extends keyof ScriptReplies>(
    script: Name,
    scriptArguments: ScriptArguments,
  ): Promise<ScriptReplies[Name]> {
    await this.#client.firstAttempt;
    const { redis, unusable } = this.#client;
    if (unusable) throw new ViewUnavailable(`${this.name} is away: ${unusable}`);
    try {
      return await (redis as unknown as ScriptCommands)[script](this.#keys.concat(scriptArguments));
    } catch (error) {
      // The error is not kept as a cause, because it holds the command's arguments, which may be megabytes of rows.
      throw this.#explain(error as Error);
    }
  }

  close(): void {
    this.#client.close();
  }

  #explain({ name, message }: Error): ViewUnavailable {
    if (name !== 'ReplyError') return new ViewUnavailable(`${this.name} is away: ${this.#client.unusable ?? message}`);
    if (/\bOOM\b/.test(message)) return new ViewTooLarge(this.name, 'it refuses writes with OOM');
    return new ViewUnavailable(`${this.name} refused: ${message}`);
  }
}
