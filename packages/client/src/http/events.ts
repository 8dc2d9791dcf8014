import { setTimeout } from 'node:timers/promises';
import { type EventDocument, errorDocument, missedDocument, parseJson, type Topic } from '@berth/api';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { BACKOFF, type CallOptions, CallRunner } from '../calls/call-runner.ts';
import { BerthError, NoAnswer } from '../calls/errors.ts';
import type { GatewayConnection } from './gateway-connection.ts';

export interface EventOptions extends CallOptions {
  /**
   * Called when the gateway left out records: for a slow consumer, or because they had expired when the stream resumed.
   * By default that throws. Of expired records the count is only an upper bound, and 0 for a tenant's token.
   */
  readonly onMissed?: (count: number, expired: boolean) => void;
  /** For how long a stream tries to resume once its connection has broken. 60 s by default, and 0 not to. */
  readonly resumeMs?: number;
  /** Called when the connection has broken, before the stream tries to resume. */
  readonly onBroken?: (error: NoAnswer) => void;
}

/** After a broken connection it resumes where it was. If it can't, it throws instead of leaving a silent gap. */
export async function openEvents(
  connection: GatewayConnection,
  topics: readonly Topic[],
  signal: AbortSignal,
  { onMissed = throwOnMissed, onBroken, resumeMs = 60_000 }: EventOptions,
): Promise<AsyncIterable<EventDocument>> {
  const path = `/v1/events?${new URLSearchParams(topics.map((topic): [string, string] => ['topic', topic]))}`;
  let chunks = await connection.streamText(path, signal);
  let lastId: string | undefined;
  /** Since when the gateway has ended every stream before it got anywhere, such as at a record that it can't read. */
  let stalledSince: number | undefined;

  async function* untilBroken(): AsyncIterable<EventDocument> {
    let [reason, frames] = ['it gave no reason', 0];
    for await (const { event, data, id } of framesOf(chunks)) {
      lastId = id ?? lastId;
      // Every stream begins with a comment.
      if (event === 'end') stalledSince ??= performance.now();
      else if (++frames > 1) stalledSince = undefined;
      if (event === undefined) yield parseJson(data);
      else if (event === 'end') reason = errorDocument.parse(JSON.parse(data)).error.message;
      else if (event === 'missed') {
        const { missed, expired = false } = missedDocument.parse(JSON.parse(data));
        onMissed(missed, expired);
      }
    }
    throw new NoAnswer('unavailable', `${connection.origin} ended the stream: ${reason}`);
  }

  async function* withResumption(): AsyncIterable<EventDocument> {
    const attempt = (opening: AbortSignal): Promise<AsyncIterable<string>> =>
      connection.streamText(path, AbortSignal.any([opening, signal]), lastId);
    for (;;) {
      try {
        yield* untilBroken();
      } catch (error) {
        const stalledMs = stalledSince === undefined ? 0 : performance.now() - stalledSince;
        if (!(error instanceof NoAnswer) || lastId === undefined || stalledMs >= resumeMs) throw error;
        onBroken?.(error);
        await setTimeout(BACKOFF.minTimeout, undefined, { signal });
        const calls = new CallRunner({ timeoutMs: resumeMs, retries: Number.POSITIVE_INFINITY });
        chunks = await calls.run({ attempt, repeatable: true }, { signal });
      }
    }
  }

  return withResumption();
}

/** The parser drops an id without data, so the gateway repeats such an id in a comment. */
async function* framesOf(chunks: AsyncIterable<string>): AsyncIterable<EventSourceMessage> {
  const frames: EventSourceMessage[] = [];
  const parser = createParser({
    onEvent: (frame) => frames.push(frame),
    onComment: (text) => frames.push({ event: 'listening', data: '', id: /^listening at (\S+)/.exec(text)?.[1] }),
  });
  for await (const chunk of chunks) {
    parser.feed(chunk);
    yield* frames.splice(0);
  }
}

function throwOnMissed(count: number, expired: boolean): never {
  if (expired) throw new BerthError('missed', 'records have expired before the stream could resume');
  throw new BerthError('missed', `the loop fell behind, and the gateway left out ${count} records`);
}
