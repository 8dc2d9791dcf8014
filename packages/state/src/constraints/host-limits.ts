import type { Needs } from '../model/needs.ts';
import { reservedAgainst } from '../model/reservations.ts';
import { INSTANCES } from '../model/tenant-account.ts';
import { type Host, ioOpsOf, loadOf } from '../model/tree.ts';
import { ANY_REQUEST, type Constraint } from './constraint.ts';

/** A limit of 3 admits a third instance and no fourth. */
export const instanceLimit: Constraint = {
  name: 'instance-limit',
  kind: 'room',
  admits: (host, needs) => instancesLeftOn(host, needs) > 0,
  shape: ANY_REQUEST,
  words(needs, [{ name, root, maxInstances }]) {
    const reserved = reservedAgainst(root, needs, INSTANCES);
    const remark = reserved > 0 ? `, and holds ${reserved} for requests that are waiting` : '';
    return `is below the instance limit (${name} has ${root.occupants} of ${maxInstances}${remark})`;
  },
};

export function instancesLeftOn({ root, maxInstances }: Host, needs: Needs): number {
  return maxInstances === undefined
    ? Number.POSITIVE_INFINITY
    : maxInstances - root.occupants - reservedAgainst(root, needs, INSTANCES);
}

export const ioLimit: Constraint = {
  name: 'io-limit',
  kind: 'room',
  admits: (host) => ioOpsLeftOn(host) > 0,
  shape: ANY_REQUEST,
  words: (_, [host]) =>
    `is below the I/O limit (${host.name} has ${ioOpsOf(host)} of ${host.maxIoOps} operations, counting instances that are starting)`,
};

export function ioOpsLeftOn(host: Host): number {
  return host.maxIoOps === undefined ? Number.POSITIVE_INFINITY : host.maxIoOps - ioOpsOf(host);
}

export const load: Constraint = {
  name: 'load',
  kind: 'room',
  admits: ({ root }, _, { policy }) => policy.maxLoad === undefined || loadOf(root.load) <= policy.maxLoad,
  shape: ANY_REQUEST,
  words: (_, [{ name, root }], { policy }) =>
    `is within maxLoad ${policy.maxLoad} (${name} reports ${loadOf(root.load)})`,
};
