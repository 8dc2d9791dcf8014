import { isDeepStrictEqual } from 'node:util';
import type {
  InstanceDocument,
  ProviderDocument,
  ProviderNodeDocument,
  StoredAssignments,
  WorkloadDocument,
} from '@berth/api';
import type { ViewTable } from '@berth/transport';
import { capacityOf, checkOvercommit } from './limits.ts';
import { parseRecord } from './records.ts';
import { type ReplayedState, treeOf } from './replayed-state.ts';

/** Whether a view row, or its absence, matches the replayed state. It may throw if the row is malformed. */
type RowCheck = (key: string, row: string | undefined, state: ReplayedState) => boolean;

/** The `usage` table is not compared separately, because the view merges it into the `providers` rows. */
export type ComparedTable = Exclude<ViewTable, 'usage'>;

export const ROW_CHECKS: Readonly<Record<ComparedTable, RowCheck>> = {
  entities: (key, row, state) => isDeepStrictEqual(row && parseRecord(row).value, state.entities.get(key)),
  providers: providerMatches,
  workloads: workloadMatches,
  assignments: assignmentsMatch,
  roots: (key, row, state) => row === state.roots.of(key).find(({ provider }) => provider !== key)?.provider,
};

function providerMatches(name: string, row: string | undefined, state: ReplayedState): boolean {
  const root = state.get('provider', name);
  if (!root || row === undefined) return !root && row === undefined;
  const document: ProviderDocument = JSON.parse(row);
  const nodes = nodesOf(document);
  return (
    sameItems(
      nodes.map(({ provider }) => provider),
      treeOf(root).map(({ provider }) => provider),
    ) &&
    nodes.every((node) => nodeMatches(node, state)) &&
    document.instances === state.occupants.of(name).length &&
    document.down === (state.get('condition', name)?.down ?? false) &&
    document.overCapacity === checkOvercommit(root, state).length > 0
  );
}

function nodesOf(node: ProviderNodeDocument): ProviderNodeDocument[] {
  return [node, ...node.children.flatMap(nodesOf)];
}

function nodeMatches({ provider, status, inventory, aggregates }: ProviderNodeDocument, state: ReplayedState): boolean {
  const used = state.used(provider);
  return (
    status === (state.get('condition', provider)?.status ?? 'enabled') &&
    sameItems(aggregates, state.aggregates.of(provider)) &&
    [...new Set([...Object.keys(inventory), ...used.keys()])].every(
      (name) =>
        inventory[name]?.used === (used.get(name) ?? 0) &&
        inventory[name].capacity === capacityOf(provider, name, state),
    )
  );
}

function workloadMatches(name: string, row: string | undefined, state: ReplayedState): boolean {
  const workload = state.get('workload', name);
  if (!workload || row === undefined) return !workload && row === undefined;
  const { id, instances, waiting = [] }: WorkloadDocument = JSON.parse(row);
  const held = state.instances.of(name);
  return (
    id === workload.id &&
    sameItems(
      instances.map((each) => [
        each.instance,
        each.claim,
        each.host,
        each.allocations,
        each.move?.to,
        ...stopsBefore(each),
      ]),
      held.map((each) => [
        each.instance,
        each.claim,
        each.host,
        each.allocations,
        each.move?.host,
        ...stopsBefore(each),
      ]),
    ) &&
    sameItems(
      waiting.map((wait) => [wait.instances, wait.allocations]),
      state.waits.of(name).map((wait) => [wait.instances, wait.shares?.allocations]),
    )
  );
}

function stopsBefore({
  startsAfter,
  move,
}: Pick<InstanceDocument, 'startsAfter'> & { move?: Pick<InstanceDocument, 'startsAfter'> }): unknown[] {
  return [startsAfter, move?.startsAfter];
}

function assignmentsMatch(host: string, row: string | undefined, state: ReplayedState): boolean {
  if (row === undefined) return !state.get('provider', host);
  const { assignments, cleaning, stopping = [] }: StoredAssignments = JSON.parse(row);
  const held = state.occupants.of(host).map(({ workload, instance }) => [workload, instance]);
  const condition = state.get('condition', host);
  const pendingStops = condition?.stopping?.map(({ claim }) => claim) ?? [];
  return cleaning === condition?.cleaning && sameItems(assignments, held) && sameItems(stopping, pendingStops);
}

/** Ignores order. Items differ in their first fields, so sorting their JSON puts both lists in the same order. */
function sameItems(some: readonly unknown[], others: readonly unknown[]): boolean {
  const inOrder = (items: readonly unknown[]): unknown[] =>
    items
      .map((item) => JSON.stringify(item))
      .sort()
      .map((text) => JSON.parse(text));
  return isDeepStrictEqual(inOrder(some), inOrder(others));
}
