import type { Provider } from '@berth/state';
import { setCapabilities, type Transaction } from '../transaction/transaction.ts';

/** Removes a provider's condition, load, identity, capabilities and memberships. */
export function removeProviderRecords(
  { name, capabilitiesBySource, aggregates, condition }: Provider,
  transaction: Transaction,
): void {
  for (const source of capabilitiesBySource.keys()) setCapabilities(name, source, [], transaction);
  for (const aggregate of aggregates)
    transaction.remove({ type: 'membership', aggregate: aggregate.name, provider: name });
  transaction.remove(condition);
  transaction.remove({ type: 'load', provider: name });
  transaction.remove({ type: 'identity', provider: name });
}

/** It skips a name that is in a tree again, such as that of a device which was moved to another host. */
export function forgetVanished(names: readonly string[], transaction: Transaction): void {
  for (const name of names) {
    const provider = transaction.fleet.provider(name);
    if (provider && !provider.root) removeProviderRecords(provider, transaction);
  }
}
