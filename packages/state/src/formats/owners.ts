// What `fleet.apply` records in the entities that it writes. This is stored data.
import type { ProviderEntity } from './entities.ts';

export interface Owned {
  /** Whose `fleet.apply` made it. In a condition: whose set the status. */
  readonly owner?: string;
}

/** Whether this inventory comes from something that goes on reporting, so that no file may replace it. */
export function hasReporter(
  inventory: Pick<ProviderEntity, 'ttlSeconds' | 'at' | 'fromReporter' | 'declared' | 'managedBy'> | undefined,
): boolean {
  const { ttlSeconds, at, fromReporter, declared, managedBy } = inventory ?? {};
  return !declared && (ttlSeconds ?? at ?? fromReporter ?? managedBy) !== undefined;
}

/** Who says what a host has, if not an operator or a file. */
export function reporterOf(inventory: ProviderEntity | undefined): string | undefined {
  return hasReporter(inventory) ? (inventory?.managedBy ?? 'its reporter') : undefined;
}
