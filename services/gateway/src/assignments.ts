import {
  type Assignment,
  type AssignmentsDocument,
  type InstanceEntity,
  instanceKey,
  type StoredAssignments,
  type WorkloadEntity,
  workloadKey,
} from '@berth/contracts';

/**
 * A host's list from the names in it. The entities are read after the names, and all at one instant. So an instance
 * that has left meanwhile is left out, and one that has come is named under the next revision.
 */
export async function spelledOut(
  host: string,
  stored: StoredAssignments,
  readEntities: (keys: string[]) => Promise<ReadonlyArray<string | undefined>>,
): Promise<AssignmentsDocument> {
  const names = stored.assignments.toSorted(([a, m], [b, n]) => (a === b ? m - n : a < b ? -1 : 1));
  const workloads = [...new Set(names.map(([workload]) => workload))];
  const rows = await readEntities([
    ...names.map((name) => instanceKey(...name)),
    ...workloads.map(workloadKey),
  ]);
  const entities = rows.flatMap(
    (row): Array<InstanceEntity | WorkloadEntity> => (row ? [JSON.parse(row)] : []),
  );
  const specs = new Map(
    entities.flatMap((entity) =>
      entity.type === 'workload' ? [[entity.workload, entity.definition.spec]] : [],
    ),
  );
  const assignments = entities.flatMap((entity) => {
    const assignment = entity.type === 'instance' && assignmentOn(host, entity);
    return assignment ? [{ ...assignment, spec: specs.get(entity.workload) }] : [];
  });
  return { ...stored, assignments };
}

function assignmentOn(name: string, entity: InstanceEntity): Assignment | undefined {
  const { workload, instance, claim, state, host, allocations, move } = entity;
  if (move?.host === name)
    return {
      workload,
      instance,
      claim: move.claim,
      state: 'starting',
      allocations: move.allocations,
      from: host,
    };
  if (host !== name) return undefined;
  return { workload, instance, claim, state: move ? 'moving' : state, allocations, to: move?.host };
}
