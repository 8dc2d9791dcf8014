import { formatPosition, logFieldsOf, logFieldsOfMessage, type Result, splitPosition } from '@berth/api';
import type { Service } from '@berth/base';
import { type Context, Notifier, retryForever, runUntilFirstExit } from '@berth/base';
import { type Log, type LogSlice, TopicTail, type TopicTailOptions } from '@berth/transport';
import { NoAnswer } from '../calls/errors.ts';
import {
  type Delivery,
  mergeResults,
  type OutgoingMessage,
  orderedChunks,
  prepareMessages,
  recordsIn,
  splitMessages,
} from '../transport/outgoing.ts';
import type { Client } from '../transport/transport.ts';
import { PendingSend } from './pending-send.ts';
import { decodeResults } from './results.ts';

/** An append takes queued sends until it passes this or `maxInFlight`. A send is never split. */
const MAX_APPEND_CHARACTERS = 1024 * 1024;
const MAX_QUEUED_SENDS = 100_000;
const MAX_CHUNK_MESSAGES = 1000;

const UNSENT = 'the message was not sent';
const MAYBE_SENT = 'the message may still take effect';

export interface LogClientOptions {
  /** The client connects the log, but never closes it. */
  readonly log: Log;
  /** Generates the id of a message that has none. */
  readonly newId: () => string;
  /** How long a message may wait for its result. 30 s by default. */
  readonly timeoutMs?: number;
  /** While this many messages are unanswered, further ones are queued. 10,000 by default. */
  readonly maxInFlight?: number;
  /** How long one poll of `results` lasts, and so how soon an added partition is noticed. 5 s by default. */
  readonly idleMs?: number;
  /** Called with each result that answers none of this client's messages: other callers' results, and notifications. */
  readonly onOtherResult?: (result: Result) => void;
  /** Called with every result, including this client's own. */
  readonly onResult?: (result: Result) => void;
}

/**
 * Sends messages to a cell over its log, while `run` is running. It appends the records of any number of concurrent
 * senders, one append at a time, and matches each record with its result on the `results` topic.
 */
export class LogClient implements Client, Service {
  readonly #options: LogClientOptions;
  readonly #log: Log;
  readonly #timeoutMs: number;
  readonly #maxInFlight: number;
  readonly #context: Context;
  readonly #changed: Notifier;
  readonly #queued = new Set<PendingSend>();
  readonly #sent = new Set<PendingSend>();
  /** Keyed by log position, not by id, because ids may repeat and an invalid message may have none. */
  readonly #awaited = new Map<string, { readonly send: PendingSend; readonly index: number }>();
  #appending: Promise<void> | undefined;
  #connected = false;
  #stopped = false;

  constructor(options: LogClientOptions, context: Context) {
    this.#options = options;
    this.#log = options.log;
    this.#timeoutMs = options.timeoutMs ?? 30_000;
    this.#maxInFlight = options.maxInFlight ?? 10_000;
    this.#context = context;
    this.#changed = new Notifier(context.clock);
  }

  get ready(): boolean {
    return this.#connected;
  }

  /** Resolves once the log is reachable. Rejects if the context's signal aborts first. */
  whenReady(): Promise<void> {
    return this.#changed.until(() => this.#connected, this.#context.signal);
  }

  async run(): Promise<void> {
    try {
      await runUntilFirstExit(this.#context, [
        (context) => this.#readResults(context),
        (context) => this.#appendLoop(context),
      ]);
    } finally {
      this.#stopped = true;
      this.#connected = false;
      for (const send of this.#queued) send.end(unavailable(`stopping; ${UNSENT}`));
      for (const send of this.#sent) send.end(unavailable(`stopping; ${MAYBE_SENT}`));
    }
  }

  async *send(messages: readonly unknown[]): AsyncIterable<Result> {
    for (const part of splitMessages(prepareMessages(messages, this.#options.newId), MAX_CHUNK_MESSAGES)) {
      for (const chunk of orderedChunks(part)) {
        const { results, failure } = await this.deliver(chunk);
        yield* results;
        if (failure) throw failure;
      }
    }
  }

  async sendTogether(messages: readonly unknown[], signal?: AbortSignal): Promise<Result[]> {
    const { results, failure } = await this.deliver([...prepareMessages(messages, this.#options.newId)], signal);
    if (failure) throw failure;
    return results;
  }

  /** Sends the messages and waits for their results. Messages still queued when the signal aborts are never sent. */
  async deliver(outgoing: readonly OutgoingMessage[], signal?: AbortSignal): Promise<Delivery> {
    const records = recordsIn(outgoing);
    signal?.throwIfAborted();
    if (records.length === 0) return { results: mergeResults(outgoing, []) };
    if (this.#stopped) throw unavailable(`stopping; ${UNSENT}`);
    if (this.#queued.size >= MAX_QUEUED_SENDS) throw unavailable(`too many messages are waiting; ${UNSENT}`);
    return new Promise((resolve) => {
      const cancelTimeout = this.#context.clock.after(this.#timeoutMs, () => send.end(this.#timeoutError(send)));
      const cancel = (): void => send.end(signal?.reason);
      signal?.addEventListener('abort', cancel);
      const send: PendingSend = new PendingSend(records, (failure) => {
        cancelTimeout();
        signal?.removeEventListener('abort', cancel);
        this.#remove(send);
        resolve({ results: mergeResults(outgoing, send.results), failure });
      });
      this.#queued.add(send);
      this.#changed.notify();
    });
  }

  async #readResults(context: Context): Promise<void> {
    const setConnected = (connected: boolean): void => {
      this.#connected = connected;
      this.#changed.notify();
    };
    await retryForever(this.#log.name, () => this.#log.connect(), context);
    const options: TopicTailOptions = {
      log: this.#log,
      topic: 'results',
      idleMs: this.#options.idleMs,
      onConnected: () => setConnected(true),
      onDisconnected: () => setConnected(false),
      onSlices: (slices) => this.#matchResults(slices),
    };
    await new TopicTail(options, context).run();
  }

  /** Nothing is appended until the tail of `results` has its starting offsets, so no result can be missed. */
  async #appendLoop({ signal }: Context): Promise<void> {
    const canAppend = (): boolean => this.#connected && this.#queued.size > 0 && this.#awaited.size < this.#maxInFlight;
    while (!signal.aborted) {
      await this.#changed.until(canAppend, signal);
      this.#appending = this.#append(this.#takeSends());
      await this.#appending;
    }
  }

  #takeSends(): PendingSend[] {
    const taken: PendingSend[] = [];
    let [inFlight, characters] = [this.#awaited.size, 0];
    for (const send of this.#queued) {
      if (inFlight >= this.#maxInFlight || characters >= MAX_APPEND_CHARACTERS) break;
      inFlight += send.records.length;
      for (const { value } of send.records) characters += value.length;
      this.#queued.delete(send);
      this.#sent.add(send);
      taken.push(send);
    }
    return taken;
  }

  /** A failed append is not retried: it may have succeeded, and a duplicate of a report could undo a later report. */
  async #append(sends: readonly PendingSend[]): Promise<void> {
    try {
      const positions = (await this.#log.append(sends.flatMap(({ records }) => records))).map(formatPosition);
      let start = 0;
      for (const send of sends) {
        this.#expectResults(send, positions.slice(start, start + send.records.length));
        start += send.records.length;
      }
    } catch (error) {
      const failure = unavailable(`can't write to ${this.#log.name} (${(error as Error).message}); ${MAYBE_SENT}`);
      for (const send of sends) send.end(failure);
    }
  }

  #expectResults(send: PendingSend, positions: readonly string[]): void {
    if (send.ended) return;
    send.positions = positions;
    for (const [index, position] of positions.entries()) this.#awaited.set(position, { send, index });
    const { logger } = this.#context;
    if (!logger.isLevelEnabled('debug')) return;
    for (const [index, { value }] of send.records.entries())
      logger.debug(logFieldsOfMessage(JSON.parse(value), positions[index]), 'sent');
  }

  async #matchResults(slices: readonly LogSlice[]): Promise<void> {
    // A result can arrive before its message's append is acknowledged, and only that gives the position to match.
    await this.#appending;
    if (this.#awaited.size === 0 && !this.#options.onOtherResult && !this.#options.onResult) return;
    for (const result of decodeResults(slices)) this.#matchResult(result);
    this.#changed.notify();
  }

  #matchResult(result: Result): void {
    this.#options.onResult?.(result);
    const { record, index: boot } = splitPosition(result.position ?? '');
    const awaited = this.#awaited.get(record);
    if (!awaited) {
      this.#options.onOtherResult?.(result);
      return;
    }
    const { logger } = this.#context;
    if (logger.isLevelEnabled('debug')) logger.debug(logFieldsOf(result), 'got its result');
    if (awaited.send.addResult(awaited.index, boot, result)) this.#awaited.delete(record);
  }

  #remove(send: PendingSend): void {
    this.#queued.delete(send);
    this.#sent.delete(send);
    for (const position of send.positions) this.#awaited.delete(position);
    this.#changed.notify();
  }

  #timeoutError(send: PendingSend): NoAnswer {
    const queued = this.#queued.has(send);
    const outcome = queued ? UNSENT : MAYBE_SENT;
    if (!this.#connected) return unavailable(`can't reach ${this.#log.name}; ${outcome}`);
    if (queued) return unavailable(`too many earlier messages are unanswered; ${outcome}`);
    const topic = send.records[send.results.indexOf(undefined)]?.topic;
    const missingService = topic === 'requests' ? 'the scheduler or placement-state' : 'placement-state';
    const timedOut = `no answer within ${this.#timeoutMs / 1000} s`;
    return new NoAnswer('timeout', `${timedOut}: ${missingService} is probably not running in this cell; ${outcome}`);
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

function unavailable(message: string): NoAnswer {
  return new NoAnswer('unavailable', message, { unsent: message.endsWith(UNSENT) });
}
