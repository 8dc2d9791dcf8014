import { eventsQuery, type Topic } from '@berth/api';
import type { Context } from '@berth/base';
import type { Log } from '@berth/transport';
import type { FastifyInstance } from 'fastify';
import { requireTopicAccess } from '../access/events.ts';
import type { ActivityRecorder } from '../events/activity.ts';
import { EventStream } from '../events/event-stream.ts';
import { TopicFeed } from '../events/topic-feed.ts';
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

export function routeEvents(server: FastifyInstance, log: Log, activity: ActivityRecorder, context: Context): void {
  const feeds = new Map<Topic, TopicFeed>();
  const feedOf = (topic: Topic): TopicFeed => {
    const running = feeds.get(topic);
    const feed = running && !running.hasEnded ? running : new TopicFeed(log, topic, context);
    feeds.set(topic, feed);
    return feed;
  };
  const limit = new SharedLimit(EVENT_STREAMS, context);
  addRoute(server, 'GET /v1/events', {
    operationId: 'watchEvents',
    summary:
      'The records of any topics from now on. The data of a plain event is an Event, of `missed` a Missed, and of `end` a Failure.',
    access: 'workloads',
    query: eventsQuery,
    response: 'text/event-stream',
    exposeHeadRoute: false,
    async handler({ query: { topic: topics }, principal, cancelled, closed }, reply) {
      for (const topic of topics) requireTopicAccess(principal, topic);
      cancelled.throwIfAborted();
      void closed.then(limit.take(principal));
      const stream = new EventStream(principal, context.clock);
      cancelled.addEventListener('abort', () => {
        for (const feed of feeds.values()) feed.unsubscribe(stream);
        stream.end(httpErrorOf(cancelled.reason));
      });
      void closed.then(() => stream.body.destroy());
      await Promise.all(topics.map((topic) => feedOf(topic).subscribe(stream)));
      if (stream.failure) throw stream.failure;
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
