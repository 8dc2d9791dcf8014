import { type Allocations, type CommandOf, canonicalJson, definitionOf, type ExternalWorkloadChange } from '@berth/api';
import { groupBy, sortedSet } from '@berth/base';
import {
  allocationEntries,
  allocationsFrom,
  allocationsOfWorkload,
  type Fleet,
  type Place,
  totalsByClass,
  type Workload,
  type WorkloadEntity,
} from '@berth/state';
import { assignClaimId, createInstance, deleteWorkloadIfEmpty, replaceInstance } from '../lifecycle/instances.ts';
import { currentResult, endedFields } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';

export function setWorkload(
  { workload, tenant, hints, addToGeneration = 0, allocations }: ExternalWorkloadChange,
  { managedBy, adopt }: CommandOf<'external.apply'>,
  id: string,
  transaction: Transaction,
): void {
  const { fleet } = transaction;
  const present = fleet.workload(workload)?.entity;
  const places = placesOf(allocations, fleet);
  if (places.length > 0) {
    const definition = definitionOf({
      tenant,
      hints,
      preemptible: false,
      movable: false,
      managedBy,
      ...sizeOf(places),
    });
    const fields = { generation: (present?.generation ?? 0) + addToGeneration, adopted: adopt || undefined };
    if (present) transaction.putIfChanged({ ...present, definition, ...fields });
    else transaction.createWorkload(workload, id, definition, fields);
  }
  if (present || places.length > 0) placeInstances(workload, places, transaction);
}

/** Divides the workload's allocations among instances anew, after its providers have changed their trees. */
export function regroupWorkload(name: string, transaction: Transaction): void {
  const workload = transaction.fleet.workload(name);
  if (!workload) return;
  const places = placesOf(allocationsOfWorkload(workload), transaction.fleet);
  placeInstances(name, places, transaction);
  transaction.updateDefinition(workload.entity, { ...workload.entity.definition, ...sizeOf(places) });
}

/** Makes the workload's instances hold these places, and notifies its owner of what has changed. */
function placeInstances(name: string, places: readonly Place[], transaction: Transaction): void {
  const workload = transaction.fleet.workload(name) as Workload;
  const before = [...workload.instances.values()];
  const leaving = before.filter((instance) => !places.some(({ host }) => host === instance.host));
  if (leaving.length > 0) transaction.notifyOwner(name, { status: 'released', ...endedFields(leaving) });
  for (const instance of leaving) replaceInstance(instance, undefined, transaction);
  let hasChanged = false;
  for (const place of places) {
    const staying = before.find(({ host }) => host === place.host);
    if (canonicalJson(staying?.allocations) === canonicalJson(place.allocations)) continue;
    hasChanged = true;
    if (staying) {
      replaceInstance(staying, { ...staying, ...place }, transaction);
      continue;
    }
    let instance = 0;
    while (workload.instances.has(instance)) instance += 1;
    const claimed = assignClaimId({ instance, ...place }, undefined, transaction);
    createInstance({ workload: name, instance }, claimed, 'running', transaction);
  }
  deleteWorkloadIfEmpty(name, transaction);
  if (hasChanged) transaction.notifyOwner(name, currentResult(workload));
}

/**
 * The workload gets an instance on each host that it has allocations on. Its pool shares go with the first, and if it
 * has only those, the first pool stands in for a host.
 */
function placesOf(allocations: Allocations, fleet: Fleet): Place[] {
  const entries = allocationEntries(allocations);
  const rootOf = (provider: string): string => fleet.provider(provider)?.root?.name as string;
  const roots = sortedSet(entries.map(([provider]) => rootOf(provider)));
  const first = roots.find((root) => fleet.hosts.has(root)) ?? (roots[0] as string);
  const byHost = groupBy(entries, ([provider]) => (fleet.pools.has(provider) ? first : rootOf(provider)));
  return roots.flatMap((host) => {
    const own = byHost.get(host);
    return own ? { host, allocations: allocationsFrom(own) } : [];
  });
}

/** As for an adoption, every instance is assumed to need what the first one has. */
function sizeOf(places: readonly Place[]): Pick<WorkloadEntity['definition'], 'count' | 'resources'> {
  return { count: places.length, resources: totalsByClass(allocationEntries(places[0]?.allocations ?? {})) };
}
