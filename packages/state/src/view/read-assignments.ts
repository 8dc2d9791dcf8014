import type { Assignment, AssignmentsDocument, Definition } from '@berth/api';
import type { View, ViewRead } from '@berth/transport';
import { byWorkload } from '../documents/provider.ts';
import { isUnknownToAgent } from '../fleet/pending-stops.ts';
import type { InstanceEntity } from '../formats/entities.ts';
import { workloadNameOf } from '../formats/keys.ts';
import { subtractAllocations } from '../model/allocations.ts';
import { readInstances } from './read-workloads.ts';
import { instanceNamesIn, usageIn } from './rows.ts';

/**
 * Expands the names in a host's `usage` row into its assignments. The instances are read after the names, in one atomic
 * read. So an instance that has left in between is omitted, and one that has arrived appears in the next revision.
 */
export async function readAssignments(
  view: View,
  host: string,
  usageRow: string,
): Promise<ViewRead<AssignmentsDocument>> {
  const { revision, cleaning } = usageIn(usageRow);
  const { head, rows } = await readInstances(view, instanceNamesIn(usageRow));
  const assignments = rows
    .sort(([a], [b]) => byWorkload(a, b))
    .flatMap(([instance, { definition }]) => assignmentsOn(host, instance, definition));
  return { head, rows: { revision, assignments, cleaning } };
}

/**
 * A moving instance has two assignments, which may be on one host: `moving` at its source, and `starting` at its
 * destination. A place that waits for a victim on another host to stop is not shown yet, nor is such a growth.
 */
function assignmentsOn(name: string, entity: InstanceEntity, { spec, tenant }: Definition): Assignment[] {
  const { instance, claim, state, host, pendingGrowth } = entity;
  const workload = workloadNameOf(entity.workload);
  const allocations = pendingGrowth ? subtractAllocations(entity.allocations, pendingGrowth) : entity.allocations;
  const move = entity.move?.startsAfter ? undefined : entity.move;
  const assignments: Assignment[] = [];
  if (host === name && !isUnknownToAgent(entity))
    assignments.push({
      workload,
      tenant,
      instance,
      claim,
      state: move ? 'moving' : state,
      allocations,
      to: move?.host,
      spec,
    });
  if (move?.host === name)
    assignments.push({
      workload,
      tenant,
      instance,
      claim: move.claim,
      state: 'starting',
      allocations: move.allocations,
      from: host,
      spec,
    });
  return assignments;
}
