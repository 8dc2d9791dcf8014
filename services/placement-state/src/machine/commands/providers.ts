import { applied, type CommandOf, counted, type Outcome, refused } from '@berth/contracts';
import { isInUse, type Provider } from '@berth/fleet';
import { setCapabilities } from '../capabilities.ts';
import type { Transaction } from '../transaction.ts';
import { unknownProvider } from '../unknown-provider.ts';

export function setProvider(
  { provider, status, capabilities }: CommandOf<'provider.set'>,
  transaction: Transaction,
): Outcome {
  const isKnown = transaction.fleet.provider(provider)?.root !== undefined;
  // Capabilities may arrive before the inventory does; a status for an unknown name is more likely a slip.
  if (!isKnown && (status || !capabilities)) return unknownProvider(provider);
  if (status) transaction.amend(provider, { status: status === 'enabled' ? undefined : status });
  if (capabilities) setCapabilities(provider, null, capabilities, transaction);
  return applied(isKnown ? [] : [`no inventory has been reported yet for ${provider}`]);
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
