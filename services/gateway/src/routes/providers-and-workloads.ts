import {
  type Page,
  type ProviderNodeDocument,
  parseJson,
  providerFilters,
  type WorkloadDocument,
  workloadFilters,
} from '@berth/api';
import { canSeeWorkload } from '@berth/base/service';
import { providerDocument, workloadDocument } from '@berth/state';
import type { ListedTable } from '@berth/transport';
import type { FastifyInstance } from 'fastify';
import { workloadVisibleTo } from '../access/tenant-view.ts';
import { NotFound } from '../http/http-error.ts';
import { BY_NAME, encodeCursor, nameOrder, type Paging, pagedQuery, paginate } from '../http/pagination.ts';
import { addRoute } from '../http/route.ts';
import { providerTreesMatching, workloadsMatching } from '../queries/lists.ts';
import type { StateReplica } from '../replica/state-replica.ts';
import type { CurrentView, ViewReader } from '../view/current-view.ts';

/** The view is indexed only by name, so a filtered list, such as a tenant's, is read from the replica. */
export function routeProvidersAndWorkloads(server: FastifyInstance, view: CurrentView, replica: StateReplica): void {
  addRoute(server, 'GET /v1/providers', {
    operationId: 'listProviders',
    summary: 'Hosts and pools, by name.',
    access: 'providers',
    query: pagedQuery(providerFilters),
    response: 'ProviderPage',
    handler(request) {
      const { limit, cursor, ...filters } = request.query;
      const paging = { limit, cursor };
      if (Object.keys(filters).length === 0) return readPage(view, 'providers', paging, JSON.parse);
      return replica.read(request, ({ fleet }) =>
        paginate(providerTreesMatching(filters, fleet), paging, BY_NAME, (tree) => providerDocument(tree, fleet)),
      );
    },
  });
  addRoute(server, 'GET /v1/providers/:name', {
    operationId: 'getProvider',
    summary: 'A host, a pool or a child.',
    access: 'providers',
    response: 'ProviderOrChild',
    handler: async ({ params }) => readProvider(await view.reader(), params.name),
  });
  addRoute(server, 'GET /v1/workloads', {
    operationId: 'listWorkloads',
    summary: 'Workloads, by name.',
    access: 'workloads',
    query: pagedQuery(workloadFilters),
    response: 'WorkloadPage',
    handler(request) {
      const { principal } = request;
      const { limit, cursor, ...filters } = request.query;
      const paging = { limit, cursor };
      if (Object.keys(filters).length === 0 && principal.tenant === undefined)
        return readPage(view, 'workloads', paging, (row) => workloadVisibleTo(principal, parseJson(row)));
      return replica.read(request, ({ fleet }) =>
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
      const workload = await findWorkload(await view.reader(), name);
      const visible = workload && workloadVisibleTo(principal, workload);
      if (!visible) throw new NotFound('workload', name);
      return visible;
    },
  });
}

export async function findWorkload(view: ViewReader, name: string): Promise<WorkloadDocument | undefined> {
  const row = await view.readRow('workloads', name);
  return row === undefined ? undefined : parseJson(row);
}

async function readPage(
  view: CurrentView,
  table: ListedTable,
  { limit, cursor }: Paging,
  toDocument: (row: string) => unknown,
): Promise<Page<unknown>> {
  const rows = await (await view.reader()).read((each) => each.list(table, cursor, limit + 1));
  const [last] = rows[limit - 1] ?? [];
  const items = rows.slice(0, limit).map(([, row]) => toDocument(row));
  return { items, next: rows.length > limit ? encodeCursor(last as string) : null };
}

async function readProvider(view: ViewReader, name: string): Promise<ProviderNodeDocument & { root?: string }> {
  const root = await view.readRow('roots', name);
  const row = await view.readRow('providers', root ?? name);
  const node = row === undefined ? undefined : findNode(JSON.parse(row), name);
  if (!node) throw new NotFound('provider', name);
  return { ...node, root };
}

function findNode(node: ProviderNodeDocument, name: string): ProviderNodeDocument | undefined {
  return node.provider === name ? node : node.children.map((child) => findNode(child, name)).find(Boolean);
}
