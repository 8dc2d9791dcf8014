import { historyFilters, quote, type UsageFilters, usageCsv, usageQuery } from '@berth/api';
import type { Context, Steps } from '@berth/base';
import { AccessDenied, type Principal } from '@berth/base/principal';
import type { Log } from '@berth/transport';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { historyEventVisibleTo } from '../access/tenant-view.ts';
import type { ArchiveFollower } from '../archive/archive-follower.ts';
import type { Archives } from '../archive/archives.ts';
import { searchHistory } from '../archive/history-search.ts';
import type { Archive } from '../archive/topic-copy.ts';
import { usageBetween } from '../archive/usage-totals.ts';
import { HttpError, unavailable } from '../http/http-error.ts';
import { pagedQuery } from '../http/pagination.ts';
import { addRoute } from '../http/route.ts';
import { SharedLimit } from '../http/shared-limit.ts';

const QUERIES = { what: 'queries of the history', capacity: 4, guaranteed: 1 };
const NOT_RECORDED = 'placement-state has not recorded any history or usage yet; if that lasts, its log says why';

export function routeHistory(server: FastifyInstance, archives: Archives, log: Log, context: Context): void {
  const limit = new SharedLimit(QUERIES, context);

  async function read<Value>(
    follower: ArchiveFollower,
    { principal, cancelled }: FastifyRequest,
    query: (archive: Archive) => Steps<Value>,
  ): Promise<Value> {
    const release = await limit.takeInTurn(principal, cancelled);
    return await follower.read(query, cancelled).finally(release);
  }

  addRoute(server, 'GET /v1/history', {
    operationId: 'listHistory',
    summary: 'What happened between two times, and why.',
    access: 'workloads',
    query: pagedQuery(historyFilters),
    response: 'HistoryPage',
    async handler(request) {
      const { principal } = request;
      const query = allowedQuery(request.query, principal);
      const { items, next } = await read(archives.history, request, (archive) => searchHistory(archive, query));
      if (items.length === 0) await requireRecording(log);
      return { items: items.map((event) => historyEventVisibleTo(principal, event)), next };
    },
  });
  addRoute(server, 'GET /v1/usage', {
    operationId: 'getUsage',
    summary: 'Resource-hours by tenant and class between two times, as JSON or CSV.',
    access: 'workloads',
    query: usageQuery,
    response: 'Usage',
    alsoAs: 'text/csv',
    async handler(request, reply) {
      const query = allowedQuery(request.query, request.principal);
      // What is decided while the query waits may not be in the copy yet.
      const now = context.clock.now();
      const usage = await read(archives.usage, request, (archive) => usageBetween(archive, query, now));
      if (usage.items.length === 0) await requireRecording(log);
      reply.header('vary', 'accept');
      const isCsv = query.format ? query.format === 'csv' : /^\s*text\/csv\b/i.test(request.headers.accept ?? '');
      return isCsv ? reply.type('text/csv; charset=utf-8').send(usageCsv(usage)) : usage;
    },
  });
}

/** Checks the period, and limits a tenant's token to its tenant. */
function allowedQuery<Query extends UsageFilters>(query: Query, { tenant }: Principal): Query {
  if (Date.parse(query.from ?? '') > Date.parse(query.to ?? ''))
    throw new HttpError(400, 'invalid', 'from: must not be later than to');
  if (tenant === undefined) return query;
  if ((query.tenant ?? tenant) !== tenant) throw new AccessDenied(`this token is for the tenant ${quote(tenant)} only`);
  return { ...query, tenant };
}

/** An empty answer must mean that nothing happened. A leader that can record writes to `usage` as it takes over. */
async function requireRecording(log: Log): Promise<void> {
  const [end] = await log.endOffsets('usage').catch(() => []);
  if (end === 0) throw unavailable(NOT_RECORDED);
}
