// How the CLI and the dashboard present tenants.
import { SIZE_UNITS } from '../messages/sizes.ts';
import type { TenantDocument } from './tenant-documents.ts';

/** A whole GPU in the class `GPU_MILLI`. */
export const MILLI_PER_GPU = 1000;

/** The classes whose hours are shown in another unit, or whose name has none. */
export const USAGE_UNITS = new Map([
  ['MEMORY_MB', { title: 'memory (G)', size: SIZE_UNITS.G }],
  ['DISK_GB', { title: 'disk (G)', size: 1 }],
  ['GPU_MILLI', { title: 'gpus', size: MILLI_PER_GPU }],
]);

/** The children that stand for a host's GPUs, where a flag or a sheet gives only their number. */
export function gpuChildren(host: string, count: number, capabilities?: string[]) {
  return Array.from({ length: count }, (_, index) => ({
    provider: `${host}/gpu${index}`,
    inventory: { GPU_MILLI: MILLI_PER_GPU },
    capabilities,
  }));
}

export const SHARE_MEANING = 'its largest fraction of the fleet, half present and half recent use, over its weight';

export type TenantInTree = TenantDocument & { readonly depth: number };

/** Puts each tenant after its parent. One whose parent is not listed starts a tree. */
export function inTreeOrder(tenants: readonly TenantDocument[]): TenantInTree[] {
  const children = new Map<string | undefined, TenantDocument[]>(tenants.map(({ tenant }) => [tenant, []]));
  const roots: TenantDocument[] = [];
  for (const document of tenants) (children.get(document.parent) ?? roots).push(document);
  const walk = (level: readonly TenantDocument[], depth: number): TenantInTree[] =>
    level.flatMap((document) => [{ ...document, depth }, ...walk(children.get(document.tenant) ?? [], depth + 1)]);
  return walk(roots, 0);
}
