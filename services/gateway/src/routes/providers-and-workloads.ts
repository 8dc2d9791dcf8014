import { type Page, type ProviderNodeDocument, providerFilters, workloadFilters, workloadQuery } from '@berth/api';
import { canSeeWorkload } from '@berth/base/service';
import {
  type NameLookup,
  providerDocument,
  type Tree,
  type Workload,
  workloadDocument,
  workloadNameOf,
} from '@berth/state';
import { partsOfWorkloads, readProviders, readWorkloadNamed, readWorkloads } from '@berth/state/view';
import type { View, ViewList, ViewRead } from '@berth/transport';
import type { FastifyInstance } from 'fastify';
import { workloadVisibleTo } from '../access/tenant-view.ts';
import { NotFound } from '../http/http-error.ts';
import { encodeCursor, type Paging, pagedQuery, paginate } from '../http/pagination.ts';
import { addRoute } from '../http/route.ts';
import { providerTreesMatching, workloadIn, workloadsMatching } from '../queries/lists.ts';
import { orderFor, providerValues, WORKLOAD_VALUES } from '../queries/sorting.ts';
import type { StateReplica } from '../replica/state-replica.ts';
import type { CurrentView, ViewReader } from '../view/current-view.ts';

/** A page is read in parts, so that large workloads or trees block neither Redis nor the gateway for long. */
const NAMES_PER_READ = 25;

/** The view is indexed only by name, so a sorted or filtered list, such as a tenant's, is read from the replica. */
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
      if (Object.keys(filters).length === 0)
        return readPage(view, 'providers:order', paging, readProviders, (document) => document);
      return replica.readInSteps(request, ({ fleet }) =>
        paginate(
          providerTreesMatching(filters, fleet),
          paging,
          orderFor<Tree>(filters.sort, ({ name }) => name, providerValues(filters.class)),
          (tree) => providerDocument(tree, fleet),
        ),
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
      const toDocument = (workload: Workload): unknown => workloadVisibleTo(principal, workloadDocument(workload));
      if (Object.keys(filters).length === 0 && principal.tenant === undefined)
        return readPage(view, 'workloads:order', paging, readWorkloads, toDocument);
      return replica.readInSteps(request, ({ fleet }) =>
        paginate(
          workloadsMatching(filters, (definition) => canSeeWorkload(principal, definition), fleet),
          paging,
          // A tenant's cursor must not show that another has the same name.
          orderFor(
            filters.sort,
            ({ entity }) => (principal.tenant === undefined ? entity.workload : workloadNameOf(entity.workload)),
            WORKLOAD_VALUES,
          ),
          toDocument,
        ),
      );
    },
  });
  addRoute(server, 'GET /v1/workloads/:name', {
    operationId: 'getWorkload',
    summary: "A workload's definition and instances.",
    access: 'workloads',
    query: workloadQuery,
    response: 'Workload',
    async handler({ params: { name }, query, principal }) {
      const workload = workloadIn(await findWorkload(await view.reader(), name, principal.tenant ?? query.tenant));
      const visible = workload && workloadVisibleTo(principal, workloadDocument(workload));
      if (!visible) throw new NotFound('workload', name);
      return visible;
    },
  });
}

export function findWorkload(reader: ViewReader, workload: string, tenant: string | undefined): Promise<NameLookup> {
  return reader.read((view) => readWorkloadNamed(view, { workload, tenant }));
}

/** It leaves out an item that is deleted between the reads of the names and of the items. */
async function readPage<Item>(
  view: CurrentView,
  list: ViewList,
  { limit, cursor }: Paging,
  readItems: (view: View, names: readonly string[]) => Promise<ViewRead<Array<Item | undefined>>>,
  toDocument: (item: Item) => unknown,
): Promise<Page<unknown>> {
  const reader = await view.reader();
  const names = await reader.read((each) => each.list(list, cursor, limit + 1));
  const hasMore = names.splice(limit).length > 0;
  const items: unknown[] = [];
  for (let first = 0; first < names.length; first += NAMES_PER_READ) {
    const some = names.slice(first, first + NAMES_PER_READ);
    for (const part of list === 'workloads:order' ? await reader.read((each) => partsOfWorkloads(each, some)) : [some])
      for (const item of await reader.read((each) => readItems(each, part))) if (item) items.push(toDocument(item));
  }
  return { items, next: hasMore ? encodeCursor(names.at(-1) as string) : null };
}

async function readProvider(reader: ViewReader, name: string): Promise<ProviderNodeDocument & { root?: string }> {
  const [root] = await reader.read((view) => readProviders(view, [name]));
  const node = root && findNode(root, name);
  if (!node) throw new NotFound('provider', name);
  return { ...node, root: node === root ? undefined : root.provider };
}

function findNode(node: ProviderNodeDocument, name: string): ProviderNodeDocument | undefined {
  return node.provider === name ? node : node.children.map((child) => findNode(child, name)).find(Boolean);
}
