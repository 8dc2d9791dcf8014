// Providers as Placement has them, for the tests that build a fleet.
import { createHash } from 'node:crypto';

export const SHARES = 'MISC_SHARES_VIA_AGGREGATE';

export type Inventories = Record<string, { total: number } & Record<string, number>>;

export interface Provider {
  readonly name: string;
  readonly inventories: Inventories;
  readonly traits?: readonly string[];
  /** UUIDs. */
  readonly aggregates?: readonly string[];
  readonly children?: readonly Provider[];
}

export function uuidOf(name: string): string {
  return createHash('sha256')
    .update(name)
    .digest('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}

export function isPool(provider: Provider): boolean {
  return provider.traits?.includes(SHARES) ?? false;
}
