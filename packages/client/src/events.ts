import type { EventDocument, Topic } from '@berth/contracts';
import { createParser } from 'eventsource-parser';
import { NoAnswer } from './errors.ts';
import type { GatewayLink } from './gateway-link.ts';

/** The stream is live only, so it ends with an error rather than going on after a gap. */
export async function openEvents(
  link: GatewayLink,
  topics: readonly Topic[],
  signal: AbortSignal,
): Promise<AsyncIterable<EventDocument>> {
  const query = new URLSearchParams(topics.map((topic): [string, string] => ['topic', topic]));
  return eventsIn(await link.text(`/v1/events?${query}`, signal), link.origin);
}

async function* eventsIn(chunks: AsyncIterable<string>, origin: string): AsyncIterable<EventDocument> {
  const events: EventDocument[] = [];
  const parser = createParser({ onEvent: ({ event, data }) => event ?? events.push(JSON.parse(data)) });
  for await (const chunk of chunks) {
    parser.feed(chunk);
    yield* events.splice(0);
  }
  throw new NoAnswer('unavailable', `${origin} ended the stream; what happens from now on is missed`);
}
