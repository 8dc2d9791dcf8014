import { type Grant, seesSpecs, seesWorkload } from '@berth/access';
import {
  type BranchDocument,
  type Page,
  providerFilters,
  type WorkloadDocument,
  workloadFilters,
} from '@berth/contracts';
import { providerDocument, workloadDocument } from '@berth/fleet';
import { rootsMatching, Unknown, workloadsMatching } from '@berth/insight';
import type { ListedTable, Table } from '@berth/view';
import type { FastifyInstance } from 'fastify';
import { forAccess } from '../admission.ts';
import type { FreshView } from '../fresh-view.ts';
import { parseQuery } from '../http-error.ts';
import { byName, cursorAt, HIGHEST_LIMIT, type Paging, pageAmong, pagedQuery } from '../pages.ts';
import type { Replica } from '../replica.ts';

const MOST_READS = 20;

export const providersQuery = pagedQuery(providerFilters);
export const workloadsQuery = pagedQuery(workloadFilters);

export interface Named {
  Params: { name: string };
}

/** What a caller gets to see of a row, if anything. */
type Show = (row: string) => unknown;

/** The view has no index but the names, so a list with a filter comes from the replica. */
export function routeDocuments(server: FastifyInstance, view: FreshView, replica: Replica): void {
  const [providers, workloads] = [forAccess('providers'), forAccess('workloads')];
  server.get('/v1/providers', providers, ({ query }) => {
    const { limit, cursor, ...filters } = parseQuery(providersQuery, query);
    if (Object.keys(filters).length === 0) return readPage(view, 'providers', { limit, cursor }, JSON.parse);
    return replica.read(({ fleet }) =>
      pageAmong(
        rootsMatching(filters, fleet),
        { limit, cursor },
        byName(({ name }) => name),
        (tree) => providerDocument(tree, fleet),
      ),
    );
  });
  server.get('/v1/workloads', workloads, ({ query, grant }) => {
    const { limit, cursor, ...filters } = parseQuery(workloadsQuery, query);
    if (Object.keys(filters).length === 0)
      return readPage(view, 'workloads', { limit, cursor }, (row) => shownTo(grant, JSON.parse(row)));
    return replica.read(({ fleet }) =>
      pageAmong(
        workloadsMatching(filters, fleet).filter(({ entity }) => seesWorkload(grant, entity.definition)),
        { limit, cursor },
        byName(({ entity }) => entity.workload),
        (workload) => shownTo(grant, workloadDocument(workload)),
      ),
    );
  });
  server.get<Named>('/v1/providers/:name', providers, ({ params }) => readProvider(view, params.name));
  server.get<Named>('/v1/workloads/:name', workloads, async ({ params: { name }, grant }) => {
    const workload = await findWorkload(view, name);
    const shown = workload && shownTo(grant, workload);
    if (!shown) throw new Unknown('workload', name);
    return shown;
  });
}

export async function readRow(view: FreshView, table: Table, key: string): Promise<string | undefined> {
  return (await view.read((each) => each.get(table, [key])))[0];
}

export async function findWorkload(view: FreshView, name: string): Promise<WorkloadDocument | undefined> {
  const row = await readRow(view, 'workloads', name);
  return row === undefined ? undefined : JSON.parse(row);
}

function shownTo(grant: Grant, workload: WorkloadDocument): WorkloadDocument | undefined {
  if (!seesWorkload(grant, workload)) return undefined;
  return seesSpecs(grant) ? workload : { ...workload, spec: undefined };
}

/** It reads on past the rows that aren't shown, up to a bound. The page is then short, and has a `next`. */
async function readPage(
  view: FreshView,
  table: ListedTable,
  { limit, cursor }: Paging,
  show: Show,
): Promise<Page<unknown>> {
  const items: unknown[] = [];
  let after = cursor;
  for (let reads = 0; reads < MOST_READS; reads++) {
    const wanted = reads === 0 ? limit + 1 : HIGHEST_LIMIT;
    const rows = await view.read((each) => each.list(table, after, wanted));
    for (const [name, row] of rows) {
      const item = show(row);
      if (item === undefined) continue;
      if (items.length === limit) return { items, next: cursorAt(after as string) };
      items.push(item);
      after = name;
    }
    if (rows.length < wanted) return { items, next: null };
    after = rows.at(-1)?.[0];
  }
  return { items, next: cursorAt(after as string) };
}

async function readProvider(view: FreshView, name: string): Promise<BranchDocument & { root?: string }> {
  const root = await readRow(view, 'roots', name);
  const row = await readRow(view, 'providers', root ?? name);
  const branch = row === undefined ? undefined : findBranch(JSON.parse(row), name);
  if (!branch) throw new Unknown('provider', name);
  return { ...branch, root };
}

function findBranch(branch: BranchDocument, name: string): BranchDocument | undefined {
  return branch.provider === name
    ? branch
    : branch.children.map((child) => findBranch(child, name)).find(Boolean);
}
