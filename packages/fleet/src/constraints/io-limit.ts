import { ioOpsOf } from '../tree.ts';
import { ANY_REQUEST, type Constraint } from './constraint.ts';

export const ioLimit: Constraint = {
  name: 'io-limit',
  kind: 'room',
  admits: (host) => host.maxIoOps === undefined || ioOpsOf(host) < host.maxIoOps,
  shape: ANY_REQUEST,
  words: (_, [host]) =>
    `is below the I/O limit (${host.name} has ${ioOpsOf(host)} of ${host.maxIoOps} operations, counting instances that are starting)`,
};
