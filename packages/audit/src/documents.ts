import { isDeepStrictEqual } from 'node:util';
import type { BranchDocument, ProviderDocument, StoredAssignments, WorkloadDocument } from '@berth/contracts';
import type { Table } from '@berth/view';
import { excessesOf } from './excesses.ts';
import { parseRecord } from './records.ts';
import { type Register, treeOf } from './register.ts';
import { capacityOf } from './terms.ts';

/** Whether a row, or its absence, is what the books call for. It may throw on a row that is malformed. */
type Agreement = (key: string, row: string | undefined, register: Register) => boolean;

/** `usage` is compared as part of the providers that it fills in. */
export type ComparedTable = Exclude<Table, 'usage'>;

export const AGREES: Readonly<Record<ComparedTable, Agreement>> = {
  entities: (key, row, register) =>
    isDeepStrictEqual(row && parseRecord(row).value, register.entities.get(key)),
  providers: providerAgrees,
  workloads: workloadAgrees,
  assignments: assignmentsAgree,
  roots: (key, row, register) =>
    row === register.roots.of(key).find(({ provider }) => provider !== key)?.provider,
};

function providerAgrees(name: string, row: string | undefined, register: Register): boolean {
  const root = register.get('provider', name);
  if (!root || row === undefined) return !root && row === undefined;
  const document: ProviderDocument = JSON.parse(row);
  const descend = (branch: BranchDocument): BranchDocument[] => [branch, ...branch.children.flatMap(descend)];
  const branches = descend(document);
  return (
    sameItems(
      branches.map(({ provider }) => provider),
      treeOf(root).map(({ provider }) => provider),
    ) &&
    branches.every((branch) => branchAgrees(branch, register)) &&
    document.instances === register.occupants.of(name).length &&
    document.down === (register.get('condition', name)?.down ?? false) &&
    document.overCapacity === excessesOf(root, register).length > 0
  );
}

function branchAgrees(
  { provider, status, inventory, aggregates }: BranchDocument,
  register: Register,
): boolean {
  const used = register.used(provider);
  return (
    status === (register.get('condition', provider)?.status ?? 'enabled') &&
    sameItems(aggregates, register.aggregates.of(provider)) &&
    [...new Set([...Object.keys(inventory), ...used.keys()])].every(
      (name) =>
        inventory[name]?.used === (used.get(name) ?? 0) &&
        inventory[name].capacity === capacityOf(provider, name, register),
    )
  );
}

function workloadAgrees(name: string, row: string | undefined, register: Register): boolean {
  const workload = register.get('workload', name);
  if (!workload || row === undefined) return !workload && row === undefined;
  const { id, instances, waiting = [] }: WorkloadDocument = JSON.parse(row);
  const held = register.instances.of(name);
  return (
    id === workload.id &&
    sameItems(
      instances.map((each) => [each.instance, each.claim, each.host, each.allocations, each.move?.to]),
      held.map((each) => [each.instance, each.claim, each.host, each.allocations, each.move?.host]),
    ) &&
    sameItems(
      waiting.map((wait) => wait.instances),
      register.waits.of(name).map((wait) => wait.instances),
    )
  );
}

function assignmentsAgree(host: string, row: string | undefined, register: Register): boolean {
  if (row === undefined) return !register.get('provider', host);
  const { assignments, cleaning }: StoredAssignments = JSON.parse(row);
  const held = register.occupants.of(host).map(({ workload, instance }) => [workload, instance]);
  return cleaning === register.get('condition', host)?.cleaning && sameItems(assignments, held);
}

/** The items' first fields tell them apart, so their texts put both lists in one order. */
function sameItems(some: readonly unknown[], others: readonly unknown[]): boolean {
  const inOrder = (items: readonly unknown[]): unknown[] =>
    items
      .map((item) => JSON.stringify(item))
      .sort()
      .map((text) => JSON.parse(text));
  return isDeepStrictEqual(inOrder(some), inOrder(others));
}
