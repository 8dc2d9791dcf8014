import { type Assignment, type AssignmentsDocument, countOf, LIMITS } from '@berth/api';
import type { View, ViewRead } from '@berth/transport';
import { cellIdOf, uidOf } from '../documents/agent-ids.ts';
import { byWorkload } from '../documents/provider.ts';
import { isUnknownToAgent } from '../fleet/pending-stops.ts';
import type { Workload } from '../fleet/workload.ts';
import type { InstanceEntity, WorkloadEntity } from '../formats/entities.ts';
import { workloadNameOf } from '../formats/keys.ts';
import { subtractAllocations } from '../model/allocations.ts';
import { readTogether } from './read-together.ts';
import { instancesAt, workloadAt } from './read-workloads.ts';
import { instanceNamesIn, POLICY_ROW, policySettingsIn, usageIn } from './rows.ts';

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
  const names = instanceNamesIn(usageRow);
  const { head, rows } = await readTogether(view, (rowAt) => {
    const instances = instancesAt(names, rowAt);
    const gangs = new Set(instances.flatMap(([, { workload, definition }]) => (definition.gang ? workload : [])));
    const peers = new Map(Array.from(gangs, (key) => [key, peersOf(workloadAt(key, rowAt) as Workload)]));
    return { instances, peers, policyRow: rowAt('policy', POLICY_ROW) };
  });
  const assignments = rows.instances
    .filter(([, { definition }]) => definition.managedBy === undefined)
    .sort(([a], [b]) => byWorkload(a, b))
    .flatMap(([instance, workload]) => assignmentsOn(host, instance, workload, rows.peers.get(workload.workload)));
  const { evacuateAfterSeconds } = policySettingsIn(rows.policyRow);
  return { head, rows: { cell: cellIdOf(head.ledger), revision, assignments, cleaning, evacuateAfterSeconds } };
}

/** The `count` falls when an instance ends, so the length goes by the count that the owner asked for. */
function peersOf({ entity, instances }: Workload): Assignment['peers'] {
  const count = entity.requestedCount ?? countOf(entity.definition);
  // An adoption may give an instance any number, however high.
  const length = Math.min(LIMITS.count, Math.max(count, ...Array.from(instances.keys(), (number) => number + 1)));
  return Array.from({ length }, (_, number) => instances.get(number)?.host ?? null);
}

/**
 * A moving instance has two assignments, which may be on one host: `moving` at its source, and `starting` at its
 * destination. A place that waits for a victim on another host to stop is not shown yet, nor is such a growth.
 */
function assignmentsOn(
  name: string,
  entity: InstanceEntity,
  owner: WorkloadEntity,
  peers: Assignment['peers'],
): Assignment[] {
  const { spec, tenant } = owner.definition;
  const { instance, claim, state, host, pendingGrowth } = entity;
  const workload = workloadNameOf(entity.workload);
  const uid = uidOf(owner, instance);
  const allocations = pendingGrowth ? subtractAllocations(entity.allocations, pendingGrowth) : entity.allocations;
  const move = entity.move?.startsAfter ? undefined : entity.move;
  const assignments: Assignment[] = [];
  if (host === name && !isUnknownToAgent(entity))
    assignments.push({
      workload,
      tenant,
      instance,
      uid,
      claim,
      state: move ? 'moving' : state,
      allocations,
      to: move?.host,
      peers,
      spec,
    });
  if (move?.host === name)
    assignments.push({
      workload,
      tenant,
      instance,
      uid,
      claim: move.claim,
      state: 'starting',
      allocations: move.allocations,
      from: host,
      peers,
      spec,
    });
  return assignments;
}
