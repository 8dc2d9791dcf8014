import { permitMessages } from '@berth/access';
import { type Client, NoAnswer } from '@berth/client';
import { bootsIn, objectSchema, type Result } from '@berth/contracts';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { forAccess } from '../admission.ts';
import { disconnection } from '../disconnection.ts';
import type { FreshView } from '../fresh-view.ts';
import { HttpError, parseBody, parseQuery } from '../http-error.ts';
import { httpErrorOf } from '../server.ts';
import { findWorkload } from './documents.ts';

/** A body of tiny messages would otherwise ask for millions of results. */
const MOST_MESSAGES = 100_000;

export const messagesQuery = objectSchema({
  together: z
    .stringbool()
    .describe('Whether the messages of a list all arrive at once, instead of each after the one before.')
    .default(false),
});

export interface MessageRouteOptions {
  readonly client: Client;
  readonly view: FreshView;
  /** Throws when a message could only wait for its timeout. */
  readonly requireLog: () => void;
}

export function routeMessages(
  server: FastifyInstance,
  { client, view, requireLog }: MessageRouteOptions,
): void {
  server.post<{ Body?: Buffer }>('/v1/messages', forAccess('messages'), async (request, reply) => {
    const { together } = parseQuery(messagesQuery, request.query);
    const body = parseBody(request.body, 'one message or a list of them');
    const messages = await permitMessages(request.grant, listOf(body), (name) => findWorkload(view, name));
    requireLog();
    const { results, failure } = await deliver(client, messages, together, disconnection(reply));
    const sequence = results.reduce((newest, result) => Math.max(newest, result.sequence ?? 0), 0);
    if (sequence > 0) await view.awaitCommit(sequence);
    if (failure) return reply.code(failure.status).send({ ...failure.body, results });
    return Array.isArray(body) ? results : results[0];
  });
}

function listOf(body: unknown): unknown[] {
  const messages = Array.isArray(body) ? body : [body];
  if (messages.reduce((sum, message) => sum + 1 + bootsIn(message), 0) <= MOST_MESSAGES) return messages;
  throw new HttpError(
    413,
    'too-large',
    `a list may have up to ${MOST_MESSAGES} messages, counting the boots in batches`,
  );
}

async function deliver(
  client: Client,
  messages: readonly unknown[],
  together: boolean,
  callerGone: AbortSignal,
): Promise<{ results: Result[]; failure?: HttpError }> {
  const results: Result[] = [];
  try {
    for await (const result of together ? await client.sendTogether(messages) : client.send(messages)) {
      results.push(result);
      if (callerGone.aborted) break;
    }
    return { results };
  } catch (error) {
    if (!(error instanceof NoAnswer)) throw error;
    return { results, failure: httpErrorOf(error) };
  }
}
