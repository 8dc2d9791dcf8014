import { finished } from 'node:stream';
import { requireTopic } from '@berth/access';
import { eventsQuery } from '@berth/contracts';
import type { Log } from '@berth/log';
import type { Context } from '@berth/runtime';
import type { FastifyInstance } from 'fastify';
import { forAccess } from '../admission.ts';
import { EventStream } from '../event-stream.ts';
import { Feeds } from '../feeds.ts';
import { HttpError, parseQuery } from '../http-error.ts';

export const MOST_LISTENERS = 100;

const HEADERS = {
  'content-type': 'text/event-stream; charset=utf-8',
  'cache-control': 'no-store',
  // nginx would otherwise hold the events back.
  'x-accel-buffering': 'no',
  // A connection that outlived its stream would delay the gateway's stop.
  connection: 'close',
};

export function routeEvents(server: FastifyInstance, log: Log, context: Context): void {
  const feeds = new Feeds(log, context);
  let listeners = 0;
  const options = { ...forAccess('workloads'), exposeHeadRoute: false };
  server.get('/v1/events', options, async ({ query, grant }, reply) => {
    const topics = parseQuery(eventsQuery, query).topic;
    for (const topic of topics) requireTopic(grant, topic);
    if (listeners >= MOST_LISTENERS)
      throw new HttpError(503, 'unavailable', `this gateway already has ${MOST_LISTENERS} listeners`);
    const stream = new EventStream(grant, context.clock);
    listeners++;
    finished(reply.raw, () => {
      listeners--;
      feeds.leave(stream);
      stream.body.destroy();
    });
    await Promise.all(topics.map((topic) => feeds.join(topic, stream)));
    if (stream.failure) throw stream.failure;
    return reply.headers(HEADERS).send(stream.body);
  });
}
