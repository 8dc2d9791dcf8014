import { type Result, topicOf } from '@berth/api';
import { type Context, runUntilFirstExit, type Service } from '@berth/base';
import { mergeResults, prepareMessage, recordsIn } from '../transport/outgoing.ts';
import type { Client } from '../transport/transport.ts';
import { RequestReply, type RequestReplyOptions } from './request-reply.ts';

const MAX_CHUNK_MESSAGES = 1000;

export interface LogClientOptions extends RequestReplyOptions {
  /** Generates the id of a message that has none. */
  readonly newId: () => string;
}

/** Sends messages to a cell over its log, while `run` is running. It connects the log but never closes it. */
export class LogClient implements Client, Service {
  readonly #requestReply: RequestReply;
  readonly #newId: () => string;

  constructor(options: LogClientOptions, context: Context) {
    this.#requestReply = new RequestReply(options, context);
    this.#newId = options.newId;
  }

  get ready(): boolean {
    return this.#requestReply.connected;
  }

  run(): Promise<void> {
    return this.#requestReply.run();
  }

  /** Resolves once the log is reachable. Rejects if the context's signal aborts first. */
  whenReady(): Promise<void> {
    return this.#requestReply.whenConnected();
  }

  async *send(messages: readonly unknown[]): AsyncIterable<Result> {
    for (const chunk of orderedChunks(messages)) {
      const { results, failure } = await this.#deliver(chunk);
      yield* results;
      if (failure) throw failure;
    }
  }

  async sendTogether(messages: readonly unknown[], signal?: AbortSignal): Promise<Result[]> {
    const { results, failure } = await this.#deliver(messages, signal);
    if (failure) throw failure;
    return results;
  }

  async #deliver(messages: readonly unknown[], signal?: AbortSignal): Promise<{ results: Result[]; failure?: Error }> {
    const outgoing = messages.map((message) => prepareMessage(message, this.#newId));
    const { results, failure } = await this.#requestReply.deliver(recordsIn(outgoing), signal);
    return { results: mergeResults(outgoing, results), failure };
  }
}

/** Runs a client until `work` ends. If the client fails, the work's signal aborts. */
export function withLogClient(
  options: LogClientOptions,
  context: Context,
  work: (client: LogClient, context: Context) => Promise<unknown>,
): Promise<void> {
  let client: LogClient | undefined;
  // Both tasks get the same signal, so it doesn't matter which of them creates the client.
  const shared = (inner: Context): LogClient => (client ??= new LogClient(options, inner));
  return runUntilFirstExit(context, [(inner) => shared(inner).run(), (inner) => work(shared(inner), inner)]);
}

/**
 * Splits messages into chunks that can be sent at once without losing their order. `reports` and `commands` have one
 * partition each, so consecutive messages for either form one chunk. Each request is its own chunk.
 */
function* orderedChunks(messages: readonly unknown[]): Iterable<unknown[]> {
  let chunk: unknown[] = [];
  for (const message of messages) {
    const topic = topicOf(message);
    const continues = topic !== 'requests' && topic === topicOf(chunk[0]) && chunk.length < MAX_CHUNK_MESSAGES;
    if (chunk.length > 0 && !continues) {
      yield chunk;
      chunk = [];
    }
    chunk.push(message);
  }
  if (chunk.length > 0) yield chunk;
}
