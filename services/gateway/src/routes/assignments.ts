import { seesSpecs } from '@berth/access';
import {
  type AssignmentsDocument,
  objectSchema,
  quote,
  type StoredAssignments,
  type WorkloadEntity,
  workloadKey,
} from '@berth/contracts';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { forAccess } from '../admission.ts';
import { disconnection } from '../disconnection.ts';
import type { FreshView } from '../fresh-view.ts';
import { HttpError, parseQuery, unknownName } from '../http-error.ts';
import type { LongPolls } from '../long-polls.ts';
import { type Named, readRow } from './documents.ts';

const MOST_READS = 10;

const assignmentsQuery = objectSchema({
  after: z
    .string()
    .regex(/^\d{1,16}$/, 'must be the "revision" of an earlier answer')
    .transform(Number)
    .optional(),
});

export function routeAssignments(server: FastifyInstance, view: FreshView, polls: LongPolls): void {
  const path = '/v1/providers/:name/assignments';
  server.get<Named>(path, forAccess('assignments'), async ({ params: { name }, query, grant }, reply) => {
    const { after } = parseQuery(assignmentsQuery, query);
    const changed = async (): Promise<boolean> => (await readStored(view, name)).revision !== after;
    if (after !== undefined) await polls.wait(name, changed, disconnection(reply));
    const document = await readAssignments(view, name);
    if (seesSpecs(grant)) return document;
    return { ...document, assignments: document.assignments.map(({ spec: _, ...rest }) => rest) };
  });
}

/** The list and the specs are two reads. If a workload changed between them, both are made again. */
async function readAssignments(view: FreshView, host: string): Promise<AssignmentsDocument> {
  for (let reads = 0; reads < MOST_READS; reads++) {
    const stored = await readStored(view, host);
    const withSpec = stored.assignments.filter(({ specOf }) => specOf !== undefined);
    const workloads = await readEntities(view, new Set(withSpec.map(({ workload }) => workload)));
    if (withSpec.some(({ workload, specOf }) => workloads.get(workload)?.arrival !== specOf)) continue;
    const assignments = stored.assignments.map(({ specOf: _, ...assignment }) => ({
      ...assignment,
      spec: workloads.get(assignment.workload)?.definition.spec,
    }));
    return { ...stored, assignments };
  }
  throw new HttpError(503, 'unavailable', 'the assignments kept changing while they were read; ask again');
}

async function readStored(view: FreshView, host: string): Promise<StoredAssignments> {
  const row = await readRow(view, 'assignments', host);
  if (row !== undefined) return JSON.parse(row);
  const root = await readRow(view, 'roots', host);
  if (root === undefined) throw unknownName('provider', host);
  throw new HttpError(
    404,
    'not-found',
    `${quote(host)} is a child; ask for the assignments of ${quote(root)}`,
  );
}

async function readEntities(
  view: FreshView,
  workloads: ReadonlySet<string>,
): Promise<Map<string, WorkloadEntity>> {
  if (workloads.size === 0) return new Map();
  const rows = await view.read((each) => each.get('entities', Array.from(workloads, workloadKey)));
  const entities = rows.filter((row) => row !== undefined).map((row): WorkloadEntity => JSON.parse(row));
  return new Map(entities.map((entity) => [entity.workload, entity]));
}
