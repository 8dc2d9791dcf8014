import type { Assignment, AssignmentsDocument, StoredAssignments } from '@berth/api';
import { type InstanceEntity, instanceKey, type WorkloadEntity, workloadKey } from '@berth/state';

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
  const entities = rows.flatMap((row): Array<InstanceEntity | WorkloadEntity> => (row ? [JSON.parse(row)] : []));
  const specs = new Map(
    entities.flatMap((entity) => (entity.type === 'workload' ? [[entity.workload, entity.definition.spec]] : [])),
  );
  const assignments = entities.flatMap((entity) => {
    const assignment = entity.type === 'instance' && assignmentOn(host, entity);
    return assignment ? [{ ...assignment, spec: specs.get(entity.workload) }] : [];
  });
  return { ...stored, assignments };
}

/** A moving instance is assigned to both hosts: as `moving` on its source, and as `starting` on its destination. */
function assignmentOn(name: string, entity: InstanceEntity): Assignment | undefined {
  const { workload, instance, claim, state, host, allocations, move } = entity;
  if (move?.host === name)
    return { workload, instance, claim: move.claim, state: 'starting', allocations: move.allocations, from: host };
  if (host !== name) return undefined;
  return { workload, instance, claim, state: move ? 'moving' : state, allocations, to: move?.host };
}
