import type { StoredAssignments } from '@berth/api';
import {
  classesOf,
  type Fleet,
  ioOpsOf,
  isOverCapacity,
  providerDocument,
  type Tree,
  usesUnreportedClass,
} from '@berth/state';
import { USAGE_PLACEHOLDER } from '@berth/transport';

/** Stands in for a value that `usageRow` supplies, so that a placement rewrites only that short row. */
const placeholder = (): never => USAGE_PLACEHOLDER as never;

export function providerRow(tree: Tree, fleet: Fleet): string {
  return JSON.stringify(providerDocument(tree, fleet, placeholder)).replaceAll(
    `:${JSON.stringify(USAGE_PLACEHOLDER)}`,
    `:${USAGE_PLACEHOLDER}`,
  );
}

/** The values for the placeholders of `providerRow`, in their order. */
export function usageRow(tree: Tree): string {
  let row = '';
  for (const provider of tree.providers)
    for (const resourceClass of classesOf(provider))
      row += `${provider.used.get(resourceClass) ?? 0}${USAGE_PLACEHOLDER}`;
  return `${row}${isOverCapacity(tree)}${USAGE_PLACEHOLDER}${tree.root.occupants}${USAGE_PLACEHOLDER}${ioOpsOf(tree)}`;
}

/** Whether a placement changes only the placeholders of this tree's provider document. */
export function onlyUsageVaries({ providers }: Tree): boolean {
  return providers.every(
    (provider) => !provider.condition.drain && provider.reservations.size === 0 && !usesUnreportedClass(provider),
  );
}

export function assignmentsDocument({ name, root }: Tree, revision: number): StoredAssignments {
  const assignments: Array<[string, number]> = [];
  for (const { workload, instance, host, move } of root.instances)
    if (host === name || move?.host === name) assignments.push([workload, instance]);
  const { cleaning, stopping } = root.condition;
  return { revision, assignments, cleaning, stopping: stopping?.map(({ claim }) => claim) };
}
