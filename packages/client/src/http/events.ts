import { type EventDocument, errorDocument, missedDocument, parseJson, type Topic } from '@berth/api';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { CallOptions } from '../calls/call-runner.ts';
import { BerthError, NoAnswer } from '../calls/errors.ts';
import type { GatewayConnection } from './gateway-connection.ts';

export interface EventOptions extends CallOptions {
  /** Called with the number of records that the gateway dropped for a slow consumer. By default that throws. */
  readonly onMissed?: (count: number) => void;
}

/** Server-sent events can't be resumed here, so a broken connection throws instead of leaving a silent gap. */
export async function openEvents(
  connection: GatewayConnection,
  topics: readonly Topic[],
  signal: AbortSignal,
  { onMissed = throwOnMissed }: EventOptions,
): Promise<AsyncIterable<EventDocument>> {
  const query = new URLSearchParams(topics.map((topic): [string, string] => ['topic', topic]));
  return parseEvents(await connection.streamText(`/v1/events?${query}`, signal), connection.origin, onMissed);
}

async function* parseEvents(
  chunks: AsyncIterable<string>,
  origin: string,
  onMissed: (count: number) => void,
): AsyncIterable<EventDocument> {
  const frames: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (frame) => frames.push(frame) });
  let reason = 'what happens from now on is missed';
  for await (const chunk of chunks) {
    parser.feed(chunk);
    for (const { event, data } of frames.splice(0)) {
      if (event === undefined) yield parseJson(data);
      else if (event === 'missed') onMissed(missedDocument.parse(JSON.parse(data)).missed);
      else if (event === 'end') reason = errorDocument.parse(JSON.parse(data)).error.message;
    }
  }
  throw new NoAnswer('unavailable', `${origin} ended the stream: ${reason}`);
}

function throwOnMissed(count: number): never {
  throw new BerthError('missed', `the loop fell behind, and the gateway left out ${count} records`);
}
