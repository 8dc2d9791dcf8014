// This needs Node's crypto, so the index, which the dashboard bundles, doesn't export it.
import { hash } from 'node:crypto';

export interface InstanceIdentity {
  readonly tenant?: string;
  /** The workload's name. */
  readonly workload: string;
  /** The id of the workload's boot or adoption. It tells apart the workloads that have had this name. */
  readonly id: string;
  readonly instance: number;
}

/** A UUID of version 8. Agents name disks by it, so the same identity must give the same one in every release. */
export function instanceUid({ tenant, workload, id, instance }: InstanceIdentity): string {
  return uuidFrom(['instance', tenant ?? null, workload, id, instance]);
}

/** The UUID by which OpenStack's API shows a provider that has not been given one. */
export function providerUid(provider: string): string {
  return uuidFrom(['provider', provider]);
}

function uuidFrom(names: readonly unknown[]): string {
  const bytes = hash('sha256', JSON.stringify(names), 'buffer');
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x80, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return bytes.toString('hex', 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}
