import { seesSpecs } from '@berth/access';
import { objectSchema, quote, type StoredAssignments } from '@berth/contracts';
import { Unknown } from '@berth/insight';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { forAccess } from '../admission.ts';
import { spelledOut } from '../assignments.ts';
import { disconnection } from '../disconnection.ts';
import type { FreshView } from '../fresh-view.ts';
import { HttpError, parseQuery } from '../http-error.ts';
import type { LongPolls } from '../long-polls.ts';
import { type Named, readRow } from './documents.ts';

export const assignmentsQuery = objectSchema({
  after: z
    .string()
    .regex(/^\d{1,16}$/, 'must be the "revision" of an earlier answer')
    .transform(Number)
    .describe('The `revision` of an earlier answer. It then waits up to 30 seconds for another.')
    .optional(),
});

export function routeAssignments(server: FastifyInstance, view: FreshView, polls: LongPolls): void {
  const path = '/v1/providers/:name/assignments';
  server.get<Named>(path, forAccess('assignments'), async ({ params: { name }, query, grant }, reply) => {
    const { after } = parseQuery(assignmentsQuery, query);
    const changed = async (): Promise<boolean> => (await readStored(view, name)).revision !== after;
    if (after !== undefined) await polls.wait(name, changed, disconnection(reply));
    const document = await spelledOut(name, await readStored(view, name), (keys) =>
      view.read((each) => each.get('entities', keys)),
    );
    if (seesSpecs(grant)) return document;
    return { ...document, assignments: document.assignments.map(({ spec: _, ...rest }) => rest) };
  });
}

async function readStored(view: FreshView, host: string): Promise<StoredAssignments> {
  const row = await readRow(view, 'assignments', host);
  if (row !== undefined) return JSON.parse(row);
  const root = await readRow(view, 'roots', host);
  if (root === undefined) throw new Unknown('provider', host);
  throw new HttpError(
    404,
    'not-found',
    `${quote(host)} is a child; ask for the assignments of ${quote(root)}`,
  );
}
