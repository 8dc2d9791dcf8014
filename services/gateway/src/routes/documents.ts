import { type Grant, seesSpecs, seesWorkload } from '@berth/access';
import {
  type BranchDocument,
  isName,
  objectSchema,
  type Page,
  type WorkloadDocument,
} from '@berth/contracts';
import type { ListedTable, Table } from '@berth/view';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { forAccess } from '../admission.ts';
import type { FreshView } from '../fresh-view.ts';
import { parseQuery, unknownName } from '../http-error.ts';

const DEFAULT_LIMIT = 100;
const HIGHEST_LIMIT = 1000;
const MOST_READS = 20;
const LIMIT_RULE = `must be a whole number from 1 to ${HIGHEST_LIMIT}`;

const pageQuery = objectSchema({
  limit: z.coerce.number(LIMIT_RULE).pipe(z.int(LIMIT_RULE).min(1).max(HIGHEST_LIMIT)).default(DEFAULT_LIMIT),
  cursor: z
    .string()
    .refine(
      (cursor) => isName(nameIn(cursor)) && cursorAt(nameIn(cursor)) === cursor,
      'must be the "next" of a page',
    )
    .transform(nameIn)
    .optional(),
});

export interface Named {
  Params: { name: string };
}

/** What a caller gets to see of a row, if anything. */
type Show = (row: string) => unknown;

export function routeDocuments(server: FastifyInstance, view: FreshView): void {
  const [providers, workloads] = [forAccess('providers'), forAccess('workloads')];
  server.get('/v1/providers', providers, ({ query }) => readPage(view, 'providers', query, JSON.parse));
  server.get('/v1/workloads', workloads, ({ query, grant }) =>
    readPage(view, 'workloads', query, (row) => shownTo(grant, JSON.parse(row))),
  );
  server.get<Named>('/v1/providers/:name', providers, ({ params }) => readProvider(view, params.name));
  server.get<Named>('/v1/workloads/:name', workloads, async ({ params: { name }, grant }) => {
    const workload = await findWorkload(view, name);
    const shown = workload && shownTo(grant, workload);
    if (!shown) throw unknownName('workload', name);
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
  query: unknown,
  show: Show,
): Promise<Page<unknown>> {
  const { limit, cursor } = parseQuery(pageQuery, query);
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
  if (!branch) throw unknownName('provider', name);
  return { ...branch, root };
}

function findBranch(branch: BranchDocument, name: string): BranchDocument | undefined {
  return branch.provider === name
    ? branch
    : branch.children.map((child) => findBranch(child, name)).find(Boolean);
}

function cursorAt(name: string): string {
  return Buffer.from(name).toString('base64url');
}

function nameIn(cursor: string): string {
  return Buffer.from(cursor, 'base64url').toString();
}
