import { quote } from '@berth/api';
import { name as nameSchema, object } from '@berth/api/fields';
import type { Context } from '@berth/base';
import { canSeeSpecs, isAgent, type Principal } from '@berth/base/service';
import type { ConditionEntity, ProviderEntity } from '@berth/state';
import { entitiesIn, readAssignments, usageIn } from '@berth/state/view';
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
  machineId: nameSchema.optional().describe("The agent's machine. Another than the host's is answered 409."),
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
    async handler({ params: { name }, query: { after, machineId }, principal, cancelled, closed }) {
      if (after !== undefined) void closed.then(limit.take(principal));
      const reader = await view.reader();
      const readRow = async (): Promise<string> => {
        const [usage, entities] = await readRows(reader, name);
        checkMachine(name, entities, { machineId, principal }, log);
        return usage;
      };
      const confirmed = new Set<string>();
      let changedRow: string | undefined;
      const changed = async (): Promise<boolean> => {
        const row = await readRow();
        const { revision, stopping = [] } = usageIn(row);
        const seen = revision === after && isAgent(principal) ? stopping.filter((claim) => !confirmed.has(claim)) : [];
        for (const claim of seen) confirmed.add(claim);
        if (seen.length > 0) reportStops(name, seen, log);
        if (revision !== after) changedRow = row;
        return revision !== after;
      };
      if (after !== undefined) await polls.wait(name, changed, cancelled);
      cancelled.throwIfAborted();
      const usageRow = changedRow ?? (await readRow());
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
  sendReports(
    provider,
    claims.map((claim) => ({ type: 'instance.stopped', claim })),
    log,
  );
}

function sendReports(provider: string, reports: readonly object[], log: Log): void {
  const values = reports.map((report) => JSON.stringify({ ...report, provider }));
  void log.append(values.map((value) => ({ topic: 'reports', key: provider, value }))).catch(() => undefined);
}

/**
 * Only the host's own machine may act on its assignments. An agent that gives no id can't be told from the other
 * machine's, so it gets a 503 while there is one, at which every agent changes nothing and polls again.
 */
function checkMachine(
  host: string,
  entitiesRow: string | undefined,
  { machineId, principal }: { machineId: string | undefined; principal: Principal },
  log: Log,
): void {
  const entities = entitiesIn<ProviderEntity | ConditionEntity>(entitiesRow);
  if (machineId === undefined) {
    const { conflicts = [] } = entities.find((entity) => entity.type === 'condition') ?? {};
    if (!canSeeSpecs(principal) || !conflicts.some(({ provider }) => provider === host)) return;
    const message = `several machines report as ${quote(host)}, so an agent must give its machineId; see berth status`;
    throw new HttpError(503, 'conflict', message);
  }
  const { machineId: accepted = machineId } = entities.find((entity) => entity.type === 'provider') ?? {};
  if (accepted === machineId) return;
  // placement-state refuses this heartbeat and records the conflict, also for a machine that runs no reporter.
  if (isAgent(principal)) sendReports(host, [{ type: 'provider.heartbeat', machineId }], log);
  throw new HttpError(409, 'conflict', `${quote(host)} is another machine than ${quote(machineId)}; see berth status`);
}

async function readRows(reader: ViewReader, host: string): Promise<[usage: string, entities: string | undefined]> {
  const [row, entities] = await reader.read((view) =>
    view.get([
      ['usage', host],
      ['providers', host],
    ]),
  );
  if (row === undefined) throw new NotFound('provider', host);
  const { root } = usageIn(row);
  if (root === undefined) return [row, entities];
  throw new HttpError(404, 'not-found', `${quote(host)} is a child; ask for the assignments of ${quote(root)}`);
}
