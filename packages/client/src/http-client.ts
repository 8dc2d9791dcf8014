import type { Result } from '@berth/contracts';
import { z } from 'zod';
import type { GatewayAddress } from './addresses.ts';
import type { Client } from './client.ts';
import { type Timing, within } from './deadline.ts';
import { NoAnswer } from './errors.ts';
import type { Delivery } from './exchange.ts';
import { type Answer, GatewayLink } from './gateway-link.ts';
import { answersTo, type MessageRecord, type Outgoing, prepare, recordsIn } from './outgoing.ts';

/** A chunk ends once it passes either of these, which keeps it well within the gateway's 16 MB. */
const CHUNK_MESSAGES = 200;
const CHUNK_CHARACTERS = 1024 * 1024;

const resultList = z.array(z.looseObject({ type: z.literal('result') }));
const failureBody = z.object({ results: resultList });

export interface HttpClientOptions extends GatewayAddress {
  /** Makes the id of a message that has none. */
  readonly newId: () => string;
  /** How long one POST may take. Two minutes by default. */
  readonly timeoutMs?: number;
}

/** Talks to a cell through a gateway's `POST /v1/messages`. */
export class HttpClient implements Client {
  readonly #options: HttpClientOptions;
  readonly #link: GatewayLink;
  readonly #timing: Timing;

  constructor(options: HttpClientOptions, timing: Timing) {
    this.#options = options;
    this.#link = new GatewayLink(options);
    this.#timing = timing;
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
    const answer = await this.#post(path, `[${records.map(({ value }) => value).join()}]`);
    if (resultList.length(records.length).safeParse(answer.body).success)
      return { results: answer.body as Result[] };
    const results = failureBody.safeParse(answer.body).data?.results ?? [];
    return { results: results as unknown as Result[], failure: this.#link.failureOf(answer) };
  }

  #post(path: string, body: string): Promise<Answer> {
    const { timeoutMs = 120_000 } = this.#options;
    const overdue = (): Error =>
      new NoAnswer('timeout', `${this.#link.origin} gave no answer within ${timeoutMs / 1000} s`);
    return within(timeoutMs, overdue, (signal) => this.#link.call(path, signal, body), this.#timing);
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
