import type { Command, CommandOf, ResultBody } from '@berth/api';
import type { Steps } from '@berth/base';
import type { Fleet, Tree } from '@berth/state';
import type { EarlyCapabilities } from '../reports/early-capabilities.ts';
import type { MachineIdentities } from '../reports/machine-identities.ts';
import { watchForViolations, withWarnings } from '../transaction/new-violations.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { adopt } from './adopt.ts';
import { deleteAggregate, setAggregate } from './aggregates.ts';
import { type PluginNames, setPolicy, warningsAboutPolicy } from './policy.ts';
import { deleteProvider, setProvider } from './providers.ts';
import { renameProvider } from './rename.ts';
import { deleteTenant, setTenant } from './tenants.ts';

export interface CommandContext {
  readonly plugins: PluginNames;
  readonly early: EarlyCapabilities;
  readonly machines: MachineIdentities;
}

type PlainCommand = Exclude<Command, { type: 'fleet.apply' | 'external.apply' }>;

/** Applies an operator's command, either completely or not at all. */
export function* applyCommand(
  command: PlainCommand,
  id: string,
  context: CommandContext,
  transaction: Transaction,
): Steps<ResultBody> {
  const watch = yield* watchForViolations(treesReconfiguredBy(command, transaction.fleet), transaction.fleet);
  const result = yield* dispatch(command, id, context, transaction);
  const violations = yield* watch;
  const isPolicy = command.type === 'policy.set' && result.status === 'applied';
  return withWarnings(result, [...(isPolicy ? warningsAboutPolicy(command, transaction.fleet) : []), ...violations]);
}

/** The trees whose capacity, limits or domains the command may change. */
function* treesReconfiguredBy(command: Command, fleet: Fleet): Iterable<Tree | undefined> {
  if (command.type === 'policy.set') for (const trees of [fleet.hosts, fleet.pools]) yield* trees.values();
  if (command.type === 'provider.set' && (command.inventory || command.topology))
    yield fleet.provider(command.provider as string)?.tree;
  if (command.type !== 'aggregate.set' && command.type !== 'aggregate.delete') return;
  const set: Partial<CommandOf<'aggregate.set'>> = command.type === 'aggregate.set' ? command : {};
  if (command.type === 'aggregate.delete' || set.metadata || set.capabilities || set.providers)
    for (const { tree } of fleet.aggregates.get(command.aggregate)?.members ?? []) yield tree;
  for (const names of [set.providers, set.addProviders, set.removeProviders])
    for (const name of names ?? []) yield fleet.provider(name)?.tree;
}

export function* dispatch(
  command: PlainCommand,
  id: string,
  { plugins, early, machines }: CommandContext,
  transaction: Transaction,
): Steps<ResultBody> {
  switch (command.type) {
    case 'aggregate.set':
      return yield* setAggregate(command, transaction);
    case 'aggregate.delete':
      return yield* deleteAggregate(command, transaction);
    case 'provider.set':
      return setProvider(command, id, early, machines, transaction);
    case 'provider.rename':
      return renameProvider(command, transaction);
    case 'provider.delete':
      return deleteProvider(command, transaction);
    case 'policy.set':
      return setPolicy(command, plugins, transaction);
    case 'tenant.set':
      return setTenant(command, transaction);
    case 'tenant.delete':
      return deleteTenant(command, transaction);
    case 'workload.adopt':
      return adopt(command, id, transaction);
  }
}
