import { eventsQuery, type JsonTopic } from '@berth/api';
import type { Context } from '@berth/base';
import type { Log } from '@berth/transport';
import type { FastifyInstance } from 'fastify';
import type { CipherSource, CursorCipher } from '../access/cursor-cipher.ts';
import { requireTopicAccess } from '../access/events.ts';
import type { ActivityRecorder } from '../events/activity.ts';
import { EventStream } from '../events/event-stream.ts';
import { decodePosition, type StreamPosition } from '../events/stream-position.ts';
import { TopicFeed } from '../events/topic-feed.ts';
import { HttpError, unavailable } from '../http/http-error.ts';
import { addRoute } from '../http/route.ts';
import { httpErrorOf } from '../http/server.ts';
import { SharedLimit } from '../http/shared-limit.ts';

export const EVENT_STREAMS = { what: 'event streams', capacity: 200, guaranteed: 2 };

const HEADERS = {
  'content-type': 'text/event-stream; charset=utf-8',
  'cache-control': 'no-store',
  // nginx would otherwise buffer the events.
  'x-accel-buffering': 'no',
  // A connection that outlived its stream would delay the gateway's shutdown.
  connection: 'close',
};

export function routeEvents(
  server: FastifyInstance,
  { log, activity, cipherFor }: { log: Log; activity: ActivityRecorder; cipherFor: CipherSource },
  context: Context,
): void {
  const feeds = new Map<JsonTopic, TopicFeed>();
  const feedOf = (topic: JsonTopic): TopicFeed => {
    const running = feeds.get(topic);
    const feed = running && !running.hasEnded ? running : new TopicFeed(log, topic, context);
    feeds.set(topic, feed);
    return feed;
  };
  const limit = new SharedLimit(EVENT_STREAMS, context);
  addRoute(server, 'GET /v1/events', {
    operationId: 'watchEvents',
    summary:
      'The records of any topics from now on, or after the id in the header Last-Event-ID. ' +
      'The data of a plain event is an Event, of `missed` a Missed, and of `end` a Failure.',
    access: 'workloads',
    query: eventsQuery,
    response: 'text/event-stream',
    exposeHeadRoute: false,
    async handler({ query, headers, principal, cancelled, closed }, reply) {
      const topics = [...new Set(query.topic)];
      for (const topic of topics) requireTopicAccess(principal, topic);
      void closed.then(limit.take(principal));
      const cipher = await cipherFor(principal);
      const position = await resumedPosition(String(headers['last-event-id'] ?? ''), topics, cipher, log);
      cancelled.throwIfAborted();
      const stream = new EventStream(principal, cipher, position, context.clock);
      const own = topics.map(feedOf);
      cancelled.addEventListener('abort', () => {
        for (const feed of own) feed.unsubscribe(stream);
        stream.end(httpErrorOf(cancelled.reason));
      });
      void closed.then(() => stream.body.destroy());
      await Promise.all(own.map((feed) => feed.subscribe(stream)));
      if (stream.failure) throw stream.failure;
      stream.keepAlive();
      for (const feed of own) void feed.start(stream, cancelled);
      return reply.headers(HEADERS).send(stream.body);
    },
  });
  addRoute(server, 'GET /v1/activity', {
    operationId: 'getActivity',
    summary: 'Recent rates and latencies.',
    access: 'providers',
    response: 'Activity',
    handler: () => activity.document,
  });
}

/** A topic that the earlier stream didn't have is not in the position, and starts now. */
async function resumedPosition(
  id: string,
  topics: readonly JsonTopic[],
  cipher: CursorCipher,
  log: Log,
): Promise<StreamPosition> {
  if (id === '') return new Map();
  const unknown = new HttpError(400, 'invalid', 'Last-Event-ID: must be the id of an event that this cell sent to you');
  const position = decodePosition(cipher.decode(id));
  if (!position) throw unknown;
  for (const [topic, offsets] of position) {
    if (!topics.includes(topic)) position.delete(topic);
    else {
      const ends = await log.endOffsets(topic).catch(({ message }: Error) => {
        throw unavailable(`can't read ${topic} from ${log.name}: ${message}`);
      });
      if (offsets.some((offset, partition) => offset > (ends[partition] ?? -1))) throw unknown;
    }
  }
  return position;
}
