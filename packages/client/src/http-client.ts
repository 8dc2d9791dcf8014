import type { Result } from '@berth/contracts';
import type { Context } from '@berth/runtime';
import { z } from 'zod';
import { type Client, NoAnswer } from './client.ts';
import type { Delivery } from './exchange.ts';
import { answersTo, type MessageRecord, type Outgoing, prepare, recordsIn } from './outgoing.ts';

/** A chunk ends once it passes either of these, which keeps it well within the gateway's 16 MB. */
const CHUNK_MESSAGES = 200;
const CHUNK_CHARACTERS = 1024 * 1024;

const resultList = z.array(z.looseObject({ type: z.literal('result') }));
const failureBody = z.object({ error: z.object({ message: z.string() }), results: resultList.default([]) });

export interface HttpClientOptions {
  /** The gateway's address, such as `http://127.0.0.1:7420`. */
  readonly url: string;
  readonly token?: string;
  /** Makes the id of a message that has none. */
  readonly newId: () => string;
  /** How long one POST may take. Two minutes by default. */
  readonly timeoutMs?: number;
}

/** Talks to a cell through a gateway's `POST /v1/messages`. */
export class HttpClient implements Client {
  readonly #options: HttpClientOptions;
  readonly #context: Context;

  constructor(options: HttpClientOptions, context: Context) {
    this.#options = options;
    this.#context = context;
  }

  async *send(messages: readonly unknown[]): AsyncIterable<Result> {
    for (const chunk of chunksOf(messages, this.#options.newId)) {
      const { results, failure } = await this.#deliver('/v1/messages', recordsIn(chunk));
      yield* answersTo(chunk, results);
      if (failure) throw failure;
    }
  }

  async sendTogether(messages: readonly unknown[]): Promise<Result[]> {
    const outgoing = messages.map((message) => prepare(message, this.#options.newId));
    const { results, failure } = await this.#deliver('/v1/messages?together=true', recordsIn(outgoing));
    if (failure) throw failure;
    return answersTo(outgoing, results);
  }

  async #deliver(path: string, records: readonly MessageRecord[]): Promise<Delivery> {
    if (records.length === 0) return { results: [] };
    const { status, body } = await this.#post(path, `[${records.map(({ value }) => value).join()}]`);
    if (resultList.length(records.length).safeParse(body).success) return { results: body as Result[] };
    const { data } = failureBody.safeParse(body);
    const why = data?.error.message ?? 'that is not what a Berth gateway says';
    return {
      results: (data?.results ?? []) as unknown as Result[],
      failure: new NoAnswer(
        status === 504 ? 'timeout' : 'unavailable',
        `${this.#origin} answered ${status}: ${why}`,
      ),
    };
  }

  async #post(path: string, body: string): Promise<{ status: number; body: unknown }> {
    const { url, token, timeoutMs = 120_000 } = this.#options;
    const { clock, signal } = this.#context;
    const overdue = new AbortController();
    const cancelTimeout = clock.after(timeoutMs, () => overdue.abort());
    try {
      const response = await fetch(url.replace(/\/+$/, '') + path, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
        body,
        signal: AbortSignal.any([signal, overdue.signal]),
      });
      return { status: response.status, body: await response.json().catch(() => undefined) };
    } catch (error) {
      signal.throwIfAborted();
      throw overdue.signal.aborted
        ? new NoAnswer('timeout', `${this.#origin} gave no answer within ${timeoutMs / 1000} s`)
        : this.#unreachable(error as Error);
    } finally {
      cancelTimeout();
    }
  }

  #unreachable(error: Error): NoAnswer {
    const { code, message } = (error.cause ?? error) as NodeJS.ErrnoException;
    const advice = 'berth up or berth gateway is probably not running there';
    return new NoAnswer('unavailable', `can't reach ${this.#origin} (${code ?? message}): ${advice}`);
  }

  get #origin(): string {
    return new URL(this.#options.url).origin;
  }
}

function* chunksOf(messages: readonly unknown[], newId: () => string): Iterable<Outgoing[]> {
  let chunk: Outgoing[] = [];
  let characters = 0;
  for (const message of messages) {
    const outgoing = prepare(message, newId);
    characters += outgoing.record?.value.length ?? 0;
    if (chunk.push(outgoing) < CHUNK_MESSAGES && characters < CHUNK_CHARACTERS) continue;
    yield chunk;
    [chunk, characters] = [[], 0];
  }
  if (chunk.length > 0) yield chunk;
}
