import { quote, type StoredAssignments } from '@berth/api';
import { object } from '@berth/api/fields';
import { canSeeSpecs } from '@berth/base/service';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { HttpError, NotFound } from '../http/http-error.ts';
import { addRoute, disconnectSignal } from '../http/route.ts';
import { expandAssignments } from '../view/assignments.ts';
import type { LongPolls } from '../view/long-polls.ts';
import type { MonotonicView } from '../view/monotonic-view.ts';

const assignmentsQuery = object({
  after: z
    .string()
    .regex(/^\d{1,16}$/, 'must be the "revision" of an earlier answer')
    .transform(Number)
    .describe('The `revision` of an earlier answer. It then waits up to 30 seconds for another.')
    .optional(),
});

export function routeAssignments(server: FastifyInstance, view: MonotonicView, polls: LongPolls): void {
  addRoute(server, 'GET /v1/providers/:name/assignments', {
    operationId: 'getAssignments',
    summary: 'All that should run on a host.',
    access: 'assignments',
    query: assignmentsQuery,
    response: 'Assignments',
    async handler({ params: { name }, query: { after }, principal }, reply) {
      const changed = async (): Promise<boolean> => (await readStoredAssignments(view, name)).revision !== after;
      if (after !== undefined) await polls.wait(name, changed, disconnectSignal(reply));
      const document = await expandAssignments(name, await readStoredAssignments(view, name), (keys) =>
        view.read((each) => each.get('entities', keys)),
      );
      if (canSeeSpecs(principal)) return document;
      return { ...document, assignments: document.assignments.map(({ spec: _, ...rest }) => rest) };
    },
  });
}

async function readStoredAssignments(view: MonotonicView, host: string): Promise<StoredAssignments> {
  const row = await view.readRow('assignments', host);
  if (row !== undefined) return JSON.parse(row);
  const root = await view.readRow('roots', host);
  if (root === undefined) throw new NotFound('provider', host);
  throw new HttpError(404, 'not-found', `${quote(host)} is a child; ask for the assignments of ${quote(root)}`);
}
