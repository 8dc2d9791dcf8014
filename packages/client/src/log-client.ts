import { type Result, topicOf } from '@berth/contracts';
import { type Context, runTogether, type Service } from '@berth/runtime';
import type { Client } from './client.ts';
import { Exchange, type ExchangeOptions } from './exchange.ts';
import { answersTo, prepare, recordsIn } from './outgoing.ts';

const LONGEST_RUN = 1000;

export interface LogClientOptions extends ExchangeOptions {
  /** Makes the id of a message that has none. */
  readonly newId: () => string;
}

/** Talks to a cell over its log, which it connects but never closes. Messages go out only while it runs. */
export class LogClient implements Client, Service {
  readonly #exchange: Exchange;
  readonly #newId: () => string;

  constructor(options: LogClientOptions, context: Context) {
    this.#exchange = new Exchange(options, context);
    this.#newId = options.newId;
  }

  get ready(): boolean {
    return this.#exchange.reachable;
  }

  run(): Promise<void> {
    return this.#exchange.run();
  }

  /** Resolves once the log is within reach. Rejects if the context's signal aborts first. */
  whenReady(): Promise<void> {
    return this.#exchange.whenReachable();
  }

  async *send(messages: readonly unknown[]): AsyncIterable<Result> {
    for (const run of runsOf(messages)) {
      const { answers, failure } = await this.#deliver(run);
      yield* answers;
      if (failure) throw failure;
    }
  }

  async sendTogether(messages: readonly unknown[], signal?: AbortSignal): Promise<Result[]> {
    const { answers, failure } = await this.#deliver(messages, signal);
    if (failure) throw failure;
    return answers;
  }

  async #deliver(
    messages: readonly unknown[],
    signal?: AbortSignal,
  ): Promise<{ answers: Result[]; failure?: Error }> {
    const outgoing = messages.map((message) => prepare(message, this.#newId));
    const { results, failure } = await this.#exchange.deliver(recordsIn(outgoing), signal);
    return { answers: answersTo(outgoing, results), failure };
  }
}

/** Runs a client for as long as the work takes. If the client fails, the work's signal aborts. */
export function withLogClient(
  options: LogClientOptions,
  context: Context,
  work: (client: LogClient, context: Context) => Promise<unknown>,
): Promise<void> {
  let client: LogClient | undefined;
  // Both tasks get the same signal, so it doesn't matter which of them makes the client.
  const shared = (inner: Context): LogClient => (client ??= new LogClient(options, inner));
  return runTogether(context, [(inner) => shared(inner).run(), (inner) => work(shared(inner), inner)]);
}

/** `reports` and `commands` have one partition each, so the log itself orders a run of either. */
function* runsOf(messages: readonly unknown[]): Iterable<unknown[]> {
  let run: unknown[] = [];
  for (const message of messages) {
    const topic = topicOf(message);
    const continues = topic !== 'requests' && topic === topicOf(run[0]) && run.length < LONGEST_RUN;
    if (run.length > 0 && !continues) {
      yield run;
      run = [];
    }
    run.push(message);
  }
  if (run.length > 0) yield run;
}
