import {
  applied,
  type CommandOf,
  formatCount,
  formatList,
  type ProviderStatus,
  type ResultBody,
  refused,
} from '@berth/api';
import { isInUse, type Provider } from '@berth/state';
import { startDrain } from '../lifecycle/drains.ts';
import { evacuate } from '../lifecycle/evictions.ts';
import type { EarlyCapabilities } from '../reports/early-capabilities.ts';
import { clearHostFailures } from '../reports/host-failures.ts';
import { forgetVanished, removeProviderRecords } from '../reports/provider-records.ts';
import { unknownProvider } from '../transaction/results.ts';
import { setCapabilities, type Transaction } from '../transaction/transaction.ts';

export function setProvider(
  command: CommandOf<'provider.set'>,
  id: string,
  early: EarlyCapabilities,
  transaction: Transaction,
): ResultBody {
  const { fleet } = transaction;
  const { provider, providers = provider === undefined ? [] : [provider], status, capabilities } = command;
  const names = [...new Set(providers)];
  const unreported = names.filter((name) => !fleet.provider(name)?.root);
  // Capabilities may be set before the inventory arrives, but a status for an unknown name is probably a typo.
  if (unreported.length > 0 && (status || !capabilities)) return unknownProvider(formatList(unreported, 'or'));
  const reports = capabilities ? unreported.map((name) => ({ provider: name, source: null, capabilities })) : [];
  const refusal = early.admit(reports, transaction);
  if (refusal) return refusal;
  if (status)
    setStatus(
      names.flatMap((name) => fleet.provider(name) ?? []),
      status,
      id,
      transaction,
    );
  if (capabilities) for (const name of names) setCapabilities(name, null, capabilities, transaction);
  return applied(unreported.length > 0 ? [`no inventory has been reported yet for ${formatList(unreported)}`] : []);
}

function setStatus(providers: readonly Provider[], status: ProviderStatus, id: string, transaction: Transaction): void {
  for (const provider of providers) {
    const { name, condition } = provider;
    const drain = status === 'draining' ? condition.drain : undefined;
    transaction.patchCondition(name, { status: status === 'enabled' ? undefined : status, drain });
    if (status === 'enabled') clearHostFailures(name, transaction);
    else if (status === 'draining') startDrain(provider, id, transaction);
  }
  if (status === 'fenced') evacuate(providers, 'was fenced', transaction);
}

/** Deletes a root with all the records of its tree, or the records of a name that has never reported an inventory. */
export function deleteProvider(command: CommandOf<'provider.delete'>, transaction: Transaction): ResultBody {
  const provider = transaction.fleet.provider(command.provider);
  if (!provider) return unknownProvider(command.provider);
  const { name, tree, occupants, condition } = provider;
  if (tree && tree.root !== provider) {
    const code = provider.used.size > 0 ? 'in-use' : 'conflict';
    return refused(
      code,
      `${name} is part of ${tree.name}, and goes when ${tree.name} reports its inventory without it`,
    );
  }
  if (tree && isInUse(tree)) {
    return refused(
      'in-use',
      `${name} still holds ${occupants > 0 ? formatCount(occupants, 'instance') : 'allocations'}`,
    );
  }
  for (const member of tree?.providers ?? [provider]) removeProviderRecords(member, transaction);
  if (tree) transaction.remove(tree.report);
  forgetVanished(tree?.report.vanished ?? [], transaction);
  return applied(condition.cleaning ? [`${name} had not been cleaned since claim ${condition.cleaning}`] : []);
}
