import {
  applied,
  type CommandOf,
  counted,
  type Outcome,
  type ProviderStatus,
  refused,
} from '@berth/contracts';
import { isInUse, type Provider } from '@berth/fleet';
import { setCapabilities } from '../capabilities.ts';
import { startDrain } from '../lifecycle/drains.ts';
import { evacuate } from '../lifecycle/evictions.ts';
import { pardonHost } from '../lifecycle/failures.ts';
import type { Transaction } from '../transaction.ts';
import { unknownProvider } from '../unknown-provider.ts';

export function setProvider(
  { provider, status, capabilities }: CommandOf<'provider.set'>,
  id: string,
  transaction: Transaction,
): Outcome {
  const known = transaction.fleet.provider(provider);
  const isKnown = known?.root !== undefined;
  // Capabilities may arrive before the inventory does; a status for an unknown name is more likely a slip.
  if (!isKnown && (status || !capabilities)) return unknownProvider(provider);
  if (known && status) setStatus(known, status, id, transaction);
  if (capabilities) setCapabilities(provider, null, capabilities, transaction);
  return applied(isKnown ? [] : [`no inventory has been reported yet for ${provider}`]);
}

function setStatus(provider: Provider, status: ProviderStatus, id: string, transaction: Transaction): void {
  const { name } = provider;
  const drain = status === 'draining' ? provider.condition.drain : undefined;
  transaction.amend(name, { status: status === 'enabled' ? undefined : status, drain });
  if (status === 'enabled') pardonHost(name, transaction);
  else if (status === 'draining') startDrain(provider, id, transaction);
  else if (status === 'fenced') evacuate(provider, `${name} was fenced`, transaction);
}

/** Forgets a root and all that was said of its tree, or what was said of a name that never reported. */
export function deleteProvider(command: CommandOf<'provider.delete'>, transaction: Transaction): Outcome {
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
      `${name} still holds ${occupants > 0 ? counted(occupants, 'instance') : 'allocations'}`,
    );
  }
  for (const member of tree?.providers ?? [provider]) forget(member, transaction);
  if (tree) transaction.remove(tree.report);
  return applied(
    condition.cleaning ? [`${name} had not been cleaned since claim ${condition.cleaning}`] : [],
  );
}

function forget({ name, sources, aggregates, condition }: Provider, transaction: Transaction): void {
  for (const source of [...sources.keys()]) setCapabilities(name, source, [], transaction);
  for (const aggregate of [...aggregates])
    transaction.remove({ type: 'membership', aggregate: aggregate.name, provider: name });
  transaction.remove(condition);
}
