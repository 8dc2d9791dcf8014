import { setImmediate } from 'node:timers/promises';
import { object } from '@berth/api/fields';
import type { Context } from '@berth/base';
import type { Principal } from '@berth/base/service';
import type { LogClient } from '@berth/client';
import { type OutgoingMessage, orderedChunks } from '@berth/client/outgoing';
import type { Log } from '@berth/transport';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { checkInheritedPriority, type PriorityCheck } from '../access/messages.ts';
import { resultVisibleTo } from '../access/tenant-view.ts';
import type { BodyReader } from '../bodies/body-reader.ts';
import { type Packed, unpack } from '../bodies/packed.ts';
import { ResultList } from '../bodies/result-list.ts';
import { unavailable } from '../http/http-error.ts';
import { addRoute, streamOf } from '../http/route.ts';
import { httpErrorOf } from '../http/server.ts';
import { SharedLimit } from '../http/shared-limit.ts';
import type { CurrentView } from '../view/current-view.ts';
import { findWorkload } from './providers-and-workloads.ts';

const UNANSWERED = { what: 'unanswered messages', capacity: 20_000, guaranteed: 16 };
/** That is 5,000 messages, and so more than a scheduler takes from one partition at a time. */
const PARTS_TOGETHER = 5;

const messagesQuery = object({
  together: z
    .stringbool()
    .describe('Whether the messages of a list arrive at once, up to 5,000, instead of each after the one before.')
    .default(false),
});

export function routeMessages(
  server: FastifyInstance,
  { client, log, view, bodies }: { client: LogClient; log: Log; view: CurrentView; bodies: BodyReader },
  context: Context,
): void {
  const unanswered = new SharedLimit(UNANSWERED, context);

  async function send(chunk: OutgoingMessage[], results: ResultList, request: FastifyRequest): Promise<void> {
    const { principal, cancelled } = request;
    results.requireRoom();
    const release = await unanswered.takeInTurn(principal, cancelled, chunk.length);
    const delivery = await client.deliver(chunk).finally(release);
    await results.add(delivery.results.map((result) => resultVisibleTo(principal, result)));
    if (delivery.failure) throw delivery.failure;
  }

  addRoute(server, 'POST /v1/messages', {
    operationId: 'sendMessages',
    summary: 'The result of a message, or the results of a list. A refused or invalid message has a result too.',
    access: 'messages',
    query: messagesQuery,
    body: 'Messages',
    response: 'Results',
    handler: (request, reply) =>
      bodies.use(request, 'messages', async ({ isList, priorityChecks, parts }) => {
        await checkPriorities(priorityChecks, request.principal, view);
        // Fail at once, so that the request does not have to wait for its timeout.
        if (!client.ready) throw unavailable(`can't reach ${log.name}`);
        const results = new ResultList();
        let [before, after] = isList ? ['[', ']'] : ['', ''];
        try {
          const chunks = request.query.together ? together(parts) : inOrder(parts);
          for await (const chunk of chunks) await send(chunk, results, request);
        } catch (error) {
          const { status, body } = httpErrorOf(error as Error);
          if (status === 500) throw error;
          reply.code(status);
          [before, after] = [`{"error":${JSON.stringify(body.error)},"results":[`, ']}'];
        }
        const text = results.between(before, after);
        reply.type('application/json; charset=utf-8');
        return typeof text === 'string' ? text : streamOf(text, reply);
      }),
  });
}

// An in-process view or log answers without a turn of the event loop, so these loops give other requests one.
async function checkPriorities(
  checks: ReadonlyArray<Packed<PriorityCheck[]>>,
  principal: Principal,
  view: CurrentView,
): Promise<void> {
  if (checks.length === 0) return;
  const reader = await view.reader();
  for (const part of checks) {
    for (const check of unpack(part)) {
      checkInheritedPriority(
        principal,
        check,
        (await findWorkload(reader, check.workload, principal.tenant ?? check.tenant)).workload?.entity.definition,
      );
      await setImmediate();
    }
  }
}

async function* inOrder(parts: ReadonlyArray<Packed<OutgoingMessage[]>>): AsyncIterable<OutgoingMessage[]> {
  for (const part of parts) {
    for (const chunk of orderedChunks(unpack(part))) {
      yield chunk;
      await setImmediate();
    }
  }
}

async function* together(parts: ReadonlyArray<Packed<OutgoingMessage[]>>): AsyncIterable<OutgoingMessage[]> {
  for (let first = 0; first < parts.length; first += PARTS_TOGETHER) {
    const chunk: OutgoingMessage[] = [];
    for (const part of parts.slice(first, first + PARTS_TOGETHER)) {
      await setImmediate();
      chunk.push(...unpack(part));
    }
    yield chunk;
  }
}
