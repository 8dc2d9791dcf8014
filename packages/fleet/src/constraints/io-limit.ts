import { type Host, ioOpsOf } from '../tree.ts';
import { ANY_REQUEST, type Constraint } from './constraint.ts';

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
