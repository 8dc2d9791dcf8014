import { formatList } from '@berth/api';
import type { Host, Tree } from '../model/tree.ts';
import { ANY_REQUEST, type Constraint } from './constraint.ts';

export const status: Constraint = {
  name: 'status',
  kind: 'match',
  admits: ({ root }) => root.unavailableReason === undefined,
  shape: ANY_REQUEST,
  words(_, removed, __, count) {
    const reasons = removed.map(({ name, root }) => `${name} is ${root.unavailableReason}`);
    return `is up and enabled (${formatList(reasons, 'and', count)})`;
  },
};

export const cleaning: Constraint = {
  name: 'cleaning',
  kind: 'room',
  admits: ({ root }) => root.condition.cleaning === undefined,
  shape: ANY_REQUEST,
  words: (_, removed, __, count) => `is clean (${formatNames(removed, count)} must report provider.cleaned)`,
};

/**
 * A bare-metal node has one unit of its class, which normally keeps a second instance out. This constraint also keeps
 * it out if the node changes class, or changes to or from an ordinary host, while an instance is on it.
 */
export const baremetal: Constraint = {
  name: 'baremetal',
  kind: 'room',
  admits: keepsItsClass,
  shape: ANY_REQUEST,
  words: (_, removed, __, count) => `is vacant (${formatNames(removed, count)} changed class while in use)`,
};

/** False if it has become bare metal, ceased to be, or changed its bare-metal class, while in use. */
export function keepsItsClass({ root, report }: Tree): boolean {
  if (root.occupants === 0) return true;
  if (!report.baremetal) return root.exclusive === 0;
  // If the node is occupied in its current class, the capacity check rejects it with a better reason.
  return [...root.supplies.keys()].every((resourceClass) => root.used.has(resourceClass));
}

function formatNames(hosts: readonly Host[], count: number): string {
  const names = hosts.map(({ name }) => name);
  return formatList(names, 'and', count);
}
