import type { CapabilitiesEntity } from '@berth/contracts';
import type { Transaction } from './transaction.ts';

/** Replaces what one source says of a provider. Null is the operator. */
export function setCapabilities(
  provider: string,
  source: string | null,
  capabilities: readonly string[],
  transaction: Transaction,
): void {
  const entity: CapabilitiesEntity = {
    type: 'capabilities',
    provider,
    source,
    capabilities: [...new Set(capabilities)].sort(),
  };
  if (capabilities.length > 0) transaction.ensure(entity);
  else transaction.remove(entity);
}
