import {
  type Page,
  type ProviderNodeDocument,
  providerFilters,
  type WorkloadDocument,
  workloadFilters,
} from '@berth/api';
import { canSeeSpecs, canSeeWorkload, type Principal } from '@berth/base/service';
import { providerDocument, workloadDocument } from '@berth/state';
import type { ListedTable } from '@berth/transport';
import type { FastifyInstance } from 'fastify';
import { NotFound } from '../http/http-error.ts';
import { BY_NAME, encodeCursor, MAX_LIMIT, nameOrder, type Paging, pagedQuery, paginate } from '../http/pagination.ts';
import { addRoute } from '../http/route.ts';
import { providerTreesMatching, workloadsMatching } from '../queries/lists.ts';
import type { StateReplica } from '../replica/state-replica.ts';
import type { MonotonicView } from '../view/monotonic-view.ts';

const MAX_READS_PER_PAGE = 20;

/** The view is indexed only by name, so a filtered list is read from the replica. */
export function routeProvidersAndWorkloads(server: FastifyInstance, view: MonotonicView, replica: StateReplica): void {
  addRoute(server, 'GET /v1/providers', {
    operationId: 'listProviders',
    summary: 'Hosts and pools, by name.',
    access: 'providers',
    query: pagedQuery(providerFilters),
    response: 'ProviderPage',
    handler({ query: { limit, cursor, ...filters } }) {
      const paging = { limit, cursor };
      if (Object.keys(filters).length === 0) return readPage(view, 'providers', paging, JSON.parse);
      return replica.read(({ fleet }) =>
        paginate(providerTreesMatching(filters, fleet), paging, BY_NAME, (tree) => providerDocument(tree, fleet)),
      );
    },
  });
  addRoute(server, 'GET /v1/providers/:name', {
    operationId: 'getProvider',
    summary: 'A host, a pool or a child.',
    access: 'providers',
    response: 'ProviderOrChild',
    handler: ({ params }) => readProvider(view, params.name),
  });
  addRoute(server, 'GET /v1/workloads', {
    operationId: 'listWorkloads',
    summary: 'Workloads, by name.',
    access: 'workloads',
    query: pagedQuery(workloadFilters),
    response: 'WorkloadPage',
    handler({ query: { limit, cursor, ...filters }, principal }) {
      const paging = { limit, cursor };
      if (Object.keys(filters).length === 0)
        return readPage(view, 'workloads', paging, (row) => workloadVisibleTo(principal, JSON.parse(row)));
      return replica.read(({ fleet }) =>
        paginate(
          workloadsMatching(filters, fleet).filter(({ entity }) => canSeeWorkload(principal, entity.definition)),
          paging,
          nameOrder(({ entity }) => entity.workload),
          (workload) => workloadVisibleTo(principal, workloadDocument(workload)),
        ),
      );
    },
  });
  addRoute(server, 'GET /v1/workloads/:name', {
    operationId: 'getWorkload',
    summary: "A workload's definition and instances.",
    access: 'workloads',
    response: 'Workload',
    async handler({ params: { name }, principal }) {
      const workload = await findWorkload(view, name);
      const visible = workload && workloadVisibleTo(principal, workload);
      if (!visible) throw new NotFound('workload', name);
      return visible;
    },
  });
}

export async function findWorkload(view: MonotonicView, name: string): Promise<WorkloadDocument | undefined> {
  const row = await view.readRow('workloads', name);
  return row === undefined ? undefined : JSON.parse(row);
}

function workloadVisibleTo(principal: Principal, workload: WorkloadDocument): WorkloadDocument | undefined {
  if (!canSeeWorkload(principal, workload)) return undefined;
  return canSeeSpecs(principal) ? workload : { ...workload, spec: undefined };
}

/** Reads one page, without rows whose document is undefined. After too many reads, the page is short and has a `next`. */
async function readPage(
  view: MonotonicView,
  table: ListedTable,
  { limit, cursor }: Paging,
  toDocument: (row: string) => unknown,
): Promise<Page<unknown>> {
  const items: unknown[] = [];
  let after = cursor;
  for (let reads = 0; reads < MAX_READS_PER_PAGE; reads++) {
    const wanted = reads === 0 ? limit + 1 : MAX_LIMIT;
    const rows = await view.read((each) => each.list(table, after, wanted));
    for (const [name, row] of rows) {
      const item = toDocument(row);
      if (item === undefined) continue;
      if (items.length === limit) return { items, next: encodeCursor(after as string) };
      items.push(item);
      after = name;
    }
    if (rows.length < wanted) return { items, next: null };
    after = rows.at(-1)?.[0];
  }
  return { items, next: encodeCursor(after as string) };
}

async function readProvider(view: MonotonicView, name: string): Promise<ProviderNodeDocument & { root?: string }> {
  const root = await view.readRow('roots', name);
  const row = await view.readRow('providers', root ?? name);
  const node = row === undefined ? undefined : findNode(JSON.parse(row), name);
  if (!node) throw new NotFound('provider', name);
  return { ...node, root };
}

function findNode(node: ProviderNodeDocument, name: string): ProviderNodeDocument | undefined {
  return node.provider === name ? node : node.children.map((child) => findNode(child, name)).find(Boolean);
}
