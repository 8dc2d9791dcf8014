import { countBoots, type Result } from '@berth/api';
import { object } from '@berth/api/fields';
import { type Client, type LogClient, NoAnswer } from '@berth/client';
import type { Log } from '@berth/transport';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { authorizeMessages } from '../access/messages.ts';
import { HttpError, parseBody, unavailable } from '../http/http-error.ts';
import { addRoute, disconnectSignal } from '../http/route.ts';
import { httpErrorOf } from '../http/server.ts';
import type { CurrentView, ViewReader } from '../view/current-view.ts';
import { findWorkload } from './providers-and-workloads.ts';

/** Without this limit, a body of tiny messages could ask for millions of results. */
const MAX_MESSAGES = 100_000;

const messagesQuery = object({
  together: z
    .stringbool()
    .describe('Whether the messages of a list all arrive at once, instead of each after the one before.')
    .default(false),
});

export function routeMessages(server: FastifyInstance, client: LogClient, log: Log, view: CurrentView): void {
  addRoute(server, 'POST /v1/messages', {
    operationId: 'sendMessages',
    summary: 'The result of a message, or the results of a list. A refused or invalid message has a result too.',
    access: 'messages',
    query: messagesQuery,
    body: 'Messages',
    response: 'Results',
    async handler(request, reply) {
      const { together } = request.query;
      const body = parseBody(request.body, 'one message or a list of them');
      let reader: ViewReader | undefined;
      const messages = await authorizeMessages(request.principal, listOf(body), async (name) => {
        reader ??= await view.reader();
        return findWorkload(reader, name);
      });
      // Fail at once, so that the request does not have to wait for its timeout.
      if (!client.ready) throw unavailable(`can't reach ${log.name}`);
      const { results, failure } = await sendMessages(client, messages, together, disconnectSignal(reply));
      if (failure) return reply.code(failure.status).send({ ...failure.body, results });
      return Array.isArray(body) ? results : results[0];
    },
  });
}

function listOf(body: unknown): unknown[] {
  const messages = Array.isArray(body) ? body : [body];
  if (messages.reduce((sum, message) => sum + 1 + countBoots(message), 0) <= MAX_MESSAGES) return messages;
  const limit = `a list may have up to ${MAX_MESSAGES} messages, counting the boots in batches`;
  throw new HttpError(413, 'too-large', limit);
}

/** Sends the messages and collects their results. After a timeout or an outage, it returns the results so far. */
async function sendMessages(
  client: Client,
  messages: readonly unknown[],
  together: boolean,
  disconnected: AbortSignal,
): Promise<{ results: Result[]; failure?: HttpError }> {
  const results: Result[] = [];
  try {
    for await (const result of together ? await client.sendTogether(messages) : client.send(messages)) {
      results.push(result);
      if (disconnected.aborted) break;
    }
    return { results };
  } catch (error) {
    if (!(error instanceof NoAnswer)) throw error;
    return { results, failure: httpErrorOf(error) };
  }
}
