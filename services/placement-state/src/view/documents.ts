import type { StoredAssignments } from '@berth/contracts';
import {
  classesOf,
  type Fleet,
  hasVanished,
  ioOpsOf,
  isOverCapacity,
  providerDocument,
  type Tree,
} from '@berth/fleet';
import { BLANK } from '@berth/view';

/** Stands for a value that `usageRow` supplies. */
const leftBlank = (): never => BLANK as never;

export function providerRow(tree: Tree, fleet: Fleet): string {
  return JSON.stringify(providerDocument(tree, fleet, leftBlank)).replaceAll(
    `:${JSON.stringify(BLANK)}`,
    `:${BLANK}`,
  );
}

/** In the order of the blanks. */
export function usageRow(tree: Tree): string {
  let row = '';
  for (const provider of tree.providers)
    for (const resourceClass of classesOf(provider))
      row += `${provider.used.get(resourceClass) ?? 0}${BLANK}`;
  return `${row}${isOverCapacity(tree)}${BLANK}${tree.root.occupants}${BLANK}${ioOpsOf(tree)}`;
}

/** Whether a placement changes nothing of its document but the blanks. */
export function isPlain({ providers }: Tree): boolean {
  return providers.every(
    (provider) => !provider.condition.drain && provider.reservations.size === 0 && !hasVanished(provider),
  );
}

export function assignmentsDocument({ name, root }: Tree, revision: number): StoredAssignments {
  const assignments: Array<[string, number]> = [];
  for (const { workload, instance, host, move } of root.instances)
    if (host === name || move?.host === name) assignments.push([workload, instance]);
  return { revision, assignments, cleaning: root.condition.cleaning };
}
