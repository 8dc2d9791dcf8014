import { quote } from '@berth/api';
import { object } from '@berth/api/fields';
import type { Context } from '@berth/base';
import { canSeeSpecs, isAgent } from '@berth/base/service';
import { readAssignments, usageIn } from '@berth/state/view';
import type { Log } from '@berth/transport';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { HttpError, NotFound } from '../http/http-error.ts';
import { addRoute } from '../http/route.ts';
import { SharedLimit } from '../http/shared-limit.ts';
import type { CurrentView, ViewReader } from '../view/current-view.ts';
import type { LongPolls } from '../view/long-polls.ts';

const LONG_POLLS = { what: 'long polls', capacity: 20_000, guaranteed: 4 };

const assignmentsQuery = object({
  after: z
    .string()
    .regex(/^\d{1,16}$/, 'must be the "revision" of an earlier answer')
    .transform(Number)
    .describe('The `revision` of an earlier answer. It then waits up to 30 seconds for another.')
    .optional(),
});

export function routeAssignments(
  server: FastifyInstance,
  { view, polls, log }: { view: CurrentView; polls: LongPolls; log: Log },
  context: Context,
): void {
  const limit = new SharedLimit(LONG_POLLS, context);
  addRoute(server, 'GET /v1/providers/:name/assignments', {
    operationId: 'getAssignments',
    summary: 'All that should run on a host.',
    access: 'assignments',
    query: assignmentsQuery,
    response: 'Assignments',
    async handler({ params: { name }, query: { after }, principal, cancelled, closed }) {
      if (after !== undefined) void closed.then(limit.take(principal));
      const reader = await view.reader();
      const confirmed = new Set<string>();
      let changedRow: string | undefined;
      const changed = async (): Promise<boolean> => {
        const row = await readUsageRow(reader, name);
        const { revision, stopping = [] } = usageIn(row);
        const seen = revision === after && isAgent(principal) ? stopping.filter((claim) => !confirmed.has(claim)) : [];
        for (const claim of seen) confirmed.add(claim);
        if (seen.length > 0) reportStops(name, seen, log);
        if (revision !== after) changedRow = row;
        return revision !== after;
      };
      if (after !== undefined) await polls.wait(name, changed, cancelled);
      cancelled.throwIfAborted();
      const usageRow = changedRow ?? (await readUsageRow(reader, name));
      const document = await reader.read((each) => readAssignments(each, name, usageRow));
      if (canSeeSpecs(principal)) return document;
      return { ...document, assignments: document.assignments.map(({ spec: _, ...rest }) => rest) };
    },
  });
}

/**
 * An agent polls again only when it has acted on the last list, so it has stopped the victims that were missing from
 * it. If the report is lost, the next poll or the grace period has the same effect.
 */
function reportStops(provider: string, claims: readonly string[], log: Log): void {
  const reports = claims.map((claim) => JSON.stringify({ type: 'instance.stopped', provider, claim }));
  void log.append(reports.map((value) => ({ topic: 'reports', key: provider, value }))).catch(() => undefined);
}

async function readUsageRow(reader: ViewReader, host: string): Promise<string> {
  const [row] = await reader.read((view) => view.get([['usage', host]]));
  if (row === undefined) throw new NotFound('provider', host);
  const { root } = usageIn(row);
  if (root === undefined) return row;
  throw new HttpError(404, 'not-found', `${quote(host)} is a child; ask for the assignments of ${quote(root)}`);
}
