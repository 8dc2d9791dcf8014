import { randomUUID } from 'node:crypto';
import type { EventDocument, Result } from '@berth/api';
import { systemClock } from '@berth/base';
import { z } from 'zod';
import { type Timing, withTimeout } from '../calls/call-runner.ts';
import { NoAnswer } from '../calls/errors.ts';
import {
  type Delivery,
  mergeResults,
  type OutgoingMessage,
  prepareMessages,
  recordsIn,
  splitMessages,
} from '../transport/outgoing.ts';
import type { Client, GatewayAddress, Transport } from '../transport/transport.ts';
import { openEvents } from './events.ts';
import { GatewayConnection, type HttpResponse } from './gateway-connection.ts';

const CHUNK_MESSAGES = 200;

const resultList = z.array(z.looseObject({ type: z.literal('result') }));
const failureBody = z.object({ results: resultList });

export interface HttpClientOptions extends GatewayAddress {
  /** Generates the id of a message that has none. */
  readonly newId: () => string;
  /** How long one POST may take. Two minutes by default. */
  readonly timeoutMs?: number;
}

/** Sends messages to a cell through a gateway's `POST /v1/messages`. */
export class HttpClient implements Client {
  readonly #options: HttpClientOptions;
  readonly #connection: GatewayConnection;
  readonly #timing: Timing;

  constructor(options: HttpClientOptions, timing: Timing) {
    this.#options = options;
    this.#connection = new GatewayConnection(options);
    this.#timing = timing;
  }

  async *send(messages: readonly unknown[]): AsyncIterable<Result> {
    for (const chunk of splitMessages(prepareMessages(messages, this.#options.newId), CHUNK_MESSAGES)) {
      const { results, failure } = await this.#deliver('/v1/messages', chunk);
      yield* results;
      if (failure) throw failure;
    }
  }

  async sendTogether(messages: readonly unknown[]): Promise<Result[]> {
    const outgoing = [...prepareMessages(messages, this.#options.newId)];
    const { results, failure } = await this.#deliver('/v1/messages?together=true', outgoing);
    if (failure) throw failure;
    return results;
  }

  async #deliver(path: string, outgoing: readonly OutgoingMessage[]): Promise<Delivery> {
    const records = recordsIn(outgoing);
    if (records.length === 0) return { results: mergeResults(outgoing, []) };
    const response = await this.#post(path, `[${records.map(({ value }) => value).join()}]`);
    if (resultList.length(records.length).safeParse(response.body).success)
      return { results: mergeResults(outgoing, response.body as Result[]) };
    const results = (failureBody.safeParse(response.body).data?.results ?? []) as unknown as Result[];
    return { results: mergeResults(outgoing, results), failure: this.#connection.errorOf(response) };
  }

  #post(path: string, body: string): Promise<HttpResponse> {
    const { timeoutMs = 120_000 } = this.#options;
    const timeoutError = (): Error =>
      new NoAnswer('timeout', `${this.#connection.origin} gave no answer within ${timeoutMs / 1000} s`);
    return withTimeout(timeoutMs, timeoutError, (signal) => this.#connection.call(path, signal, body), this.#timing);
  }
}

export function httpTransport(address: GatewayAddress): Transport {
  return {
    async send(message, signal) {
      const client = new HttpClient({ ...address, newId: randomUUID }, { clock: systemClock, signal });
      return (await client.sendTogether([message]))[0] as Result;
    },
    results: async (signal, options) =>
      valuesOf(await openEvents(new GatewayConnection(address), ['results'], signal, options)),
    close: async () => {},
  };
}

async function* valuesOf(events: AsyncIterable<EventDocument>): AsyncIterable<Result> {
  for await (const { value } of events) yield value as Result;
}
