import { type Assignment, type AssignmentsDocument, parseJson, type StoredAssignments } from '@berth/api';
import {
  type InstanceEntity,
  instanceKey,
  isUnknownToAgent,
  subtractAllocations,
  type WorkloadEntity,
  workloadKey,
} from '@berth/state';

/**
 * Expands a host's stored list of instance names into its assignments. The entities are read after the names, in one
 * atomic read. So an instance that has left in between is omitted, and one that has arrived appears in the next
 * revision.
 */
export async function expandAssignments(
  host: string,
  stored: StoredAssignments,
  readEntities: (keys: string[]) => Promise<ReadonlyArray<string | undefined>>,
): Promise<AssignmentsDocument> {
  const names = stored.assignments.toSorted(([a, m], [b, n]) => (a === b ? m - n : a < b ? -1 : 1));
  const workloads = [...new Set(names.map(([workload]) => workload))];
  const rows = await readEntities([...names.map((name) => instanceKey(...name)), ...workloads.map(workloadKey)]);
  const entities = rows.flatMap((row): Array<InstanceEntity | WorkloadEntity> => (row ? [parseJson(row)] : []));
  const specs = new Map(
    entities.flatMap((entity) => (entity.type === 'workload' ? [[entity.workload, entity.definition.spec]] : [])),
  );
  const assignments = entities
    .flatMap((entity) => (entity.type === 'instance' ? assignmentsOn(host, entity) : []))
    .map((assignment) => ({ ...assignment, spec: specs.get(assignment.workload) }));
  return { revision: stored.revision, assignments, cleaning: stored.cleaning };
}

/**
 * A moving instance has two assignments, which may be on one host: `moving` at its source, and `starting` at its
 * destination. A place that waits for a victim on another host to stop is not shown yet, nor is such a growth.
 */
function assignmentsOn(name: string, entity: InstanceEntity): Assignment[] {
  const { workload, instance, claim, state, host, pendingGrowth } = entity;
  const allocations = pendingGrowth ? subtractAllocations(entity.allocations, pendingGrowth) : entity.allocations;
  const move = entity.move?.startsAfter ? undefined : entity.move;
  const assignments: Assignment[] = [];
  if (host === name && !isUnknownToAgent(entity))
    assignments.push({ workload, instance, claim, state: move ? 'moving' : state, allocations, to: move?.host });
  if (move?.host === name)
    assignments.push({
      workload,
      instance,
      claim: move.claim,
      state: 'starting',
      allocations: move.allocations,
      from: host,
    });
  return assignments;
}
