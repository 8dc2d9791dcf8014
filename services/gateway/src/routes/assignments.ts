import { quote } from '@berth/api';
import { name as nameSchema, object } from '@berth/api/fields';
import type { Context } from '@berth/base';
import { canSeeSpecs, isAgent } from '@berth/base/service';
import { acceptedMachineOf, type ConditionEntity, type ProviderEntity } from '@berth/state';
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
      const takePlace = (): void => void closed.then(limit.take(principal));
      if (after !== undefined) takePlace();
      const reader = await view.reader();
      // Without the specs, nothing can be started.
      const mayStart = canSeeSpecs(principal);
      const readRow = async (): Promise<string> => {
        let host = await readHost(reader, name);
        if (!mayStart || !host.isHost) return usageOf(host);
        const isOther = machineId !== undefined && machineId !== host.accepted;
        const isNew = isOther && host.accepted === undefined;
        // placement-state accepts the first machine, and records the conflict of any other.
        if (isNew || (isOther && isAgent(principal))) sendReports(name, [{ type: 'provider.agent', machineId }], log);
        if (isNew && after === undefined) takePlace();
        const isDecided = async (): Promise<boolean> => {
          host = await readHost(reader, name);
          return host.accepted !== undefined;
        };
        if (isNew) await polls.wait(name, isDecided, cancelled);
        requireOwnMachine(host, machineId);
        return usageOf(host);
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
      if (mayStart) return document;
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
function requireOwnMachine({ name, accepted, isContested }: HostRows, machineId: string | undefined): void {
  if (machineId === undefined && isContested) {
    const message = `several machines report as ${quote(name)}, so an agent must give its machineId; see berth status`;
    throw new HttpError(503, 'conflict', message);
  }
  if (machineId === undefined || machineId === accepted) return;
  if (accepted === undefined) throw new HttpError(503, 'unavailable', `no machine is accepted as ${quote(name)} yet`);
  throw new HttpError(409, 'conflict', `${quote(name)} is another machine than ${quote(machineId)}; see berth status`);
}

interface HostRows {
  readonly name: string;
  /** Undefined if there is no such provider. */
  readonly usage: string | undefined;
  readonly isHost: boolean;
  readonly accepted: string | undefined;
  /** Another machine reports under its name. */
  readonly isContested: boolean;
}

async function readHost(reader: ViewReader, name: string): Promise<HostRows> {
  const [usage, entitiesRow] = await reader.read((view) =>
    view.get([
      ['usage', name],
      ['providers', name],
    ]),
  );
  const entities = entitiesIn<ProviderEntity | ConditionEntity>(entitiesRow);
  const report = entities.find((entity) => entity.type === 'provider');
  const condition = entities.find((entity) => entity.type === 'condition');
  return {
    name,
    usage,
    isHost: report !== undefined && !report.shared,
    accepted: report && acceptedMachineOf(report, condition),
    isContested: condition?.conflicts?.some(({ provider }) => provider === name) ?? false,
  };
}

function usageOf({ name, usage }: HostRows): string {
  if (usage === undefined) throw new NotFound('provider', name);
  const { root } = usageIn(usage);
  if (root === undefined) return usage;
  throw new HttpError(404, 'not-found', `${quote(name)} is a child; ask for the assignments of ${quote(root)}`);
}
