import { type EventDocument, errorDocument, missedDocument, type Topic } from '@berth/contracts';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { CallOptions } from './calls.ts';
import { BerthError, NoAnswer } from './errors.ts';
import type { GatewayLink } from './gateway-link.ts';

export interface EventOptions extends CallOptions {
  /** Hears how many records the gateway left out because the loop fell behind. Without it, the loop throws then. */
  readonly onMissed?: (count: number) => void;
}

/** The stream is live only, so it ends with an error rather than going on after a gap. */
export async function openEvents(
  link: GatewayLink,
  topics: readonly Topic[],
  signal: AbortSignal,
  { onMissed = refuseGap }: EventOptions,
): Promise<AsyncIterable<EventDocument>> {
  const query = new URLSearchParams(topics.map((topic): [string, string] => ['topic', topic]));
  return eventsIn(await link.text(`/v1/events?${query}`, signal), link.origin, onMissed);
}

async function* eventsIn(
  chunks: AsyncIterable<string>,
  origin: string,
  onMissed: (count: number) => void,
): AsyncIterable<EventDocument> {
  const frames: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (frame) => frames.push(frame) });
  let why = 'what happens from now on is missed';
  for await (const chunk of chunks) {
    parser.feed(chunk);
    for (const { event, data } of frames.splice(0)) {
      if (event === undefined) yield JSON.parse(data);
      else if (event === 'missed') onMissed(missedDocument.parse(JSON.parse(data)).missed);
      else if (event === 'end') why = errorDocument.parse(JSON.parse(data)).error.message;
    }
  }
  throw new NoAnswer('unavailable', `${origin} ended the stream: ${why}`);
}

function refuseGap(count: number): never {
  throw new BerthError('missed', `the loop fell behind, and the gateway left out ${count} records`);
}
