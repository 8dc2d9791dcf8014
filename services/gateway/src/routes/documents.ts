import { type BranchDocument, isName, objectSchema, type Page } from '@berth/contracts';
import type { ListedTable, Table } from '@berth/view';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import type { FreshView } from '../fresh-view.ts';
import { parseQuery, unknownName } from '../http-error.ts';

const DEFAULT_LIMIT = 100;
const HIGHEST_LIMIT = 1000;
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

export function routeDocuments(server: FastifyInstance, view: FreshView): void {
  server.get('/v1/providers', ({ query }) => readPage(view, 'providers', query));
  server.get('/v1/workloads', ({ query }) => readPage(view, 'workloads', query));
  server.get<Named>('/v1/providers/:name', ({ params }) => readProvider(view, params.name));
  server.get<Named>('/v1/workloads/:name', ({ params }) => readWorkload(view, params.name));
}

export async function readRow(view: FreshView, table: Table, key: string): Promise<string | undefined> {
  return (await view.read((each) => each.get(table, [key])))[0];
}

async function readPage(view: FreshView, table: ListedTable, query: unknown): Promise<Page<unknown>> {
  const { limit, cursor } = parseQuery(pageQuery, query);
  const rows = await view.read((each) => each.list(table, cursor, limit + 1));
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map(([, value]) => JSON.parse(value)),
    next: last ? cursorAt(last[0]) : null,
  };
}

async function readWorkload(view: FreshView, name: string): Promise<unknown> {
  const row = await readRow(view, 'workloads', name);
  if (row === undefined) throw unknownName('workload', name);
  return JSON.parse(row);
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
