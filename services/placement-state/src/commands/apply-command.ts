import { type Command, formatPosition, type Position, type ResultBody } from '@berth/api';
import type { Plugins } from '@berth/engine';
import type { Fleet } from '@berth/state';
import type { EarlyCapabilities } from '../reports/early-capabilities.ts';
import { watchForViolations, withWarnings } from '../transaction/new-violations.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { adopt } from './adopt.ts';
import { deleteAggregate, setAggregate } from './aggregates.ts';
import { setPolicy } from './policy.ts';
import { deleteProvider, setProvider } from './providers.ts';

/** Applies an operator's command, either completely or not at all. */
export function applyCommand(
  command: Command,
  position: Position,
  plugins: Plugins,
  early: EarlyCapabilities,
  transaction: Transaction,
): ResultBody {
  const findViolations = watchForViolations(providersReconfiguredBy(command, transaction.fleet), transaction.fleet);
  const result = dispatch(command, command.id ?? formatPosition(position), plugins, early, transaction);
  return withWarnings(result, findViolations());
}

/** The providers whose capacity, limits or domains the command may change. */
function providersReconfiguredBy(command: Command, fleet: Fleet): string[] {
  if (command.type === 'policy.set') return [...fleet.hosts.keys(), ...fleet.pools.keys()];
  if (command.type !== 'aggregate.set' && command.type !== 'aggregate.delete') return [];
  const members = Array.from(fleet.aggregates.get(command.aggregate)?.members ?? [], ({ name }) => name);
  return command.type === 'aggregate.set'
    ? members.concat(command.providers ?? [], command.addProviders ?? [])
    : members;
}

function dispatch(
  command: Command,
  id: string,
  plugins: Plugins,
  early: EarlyCapabilities,
  transaction: Transaction,
): ResultBody {
  switch (command.type) {
    case 'aggregate.set':
      return setAggregate(command, transaction);
    case 'aggregate.delete':
      return deleteAggregate(command, transaction);
    case 'provider.set':
      return setProvider(command, id, early, transaction);
    case 'provider.delete':
      return deleteProvider(command, transaction);
    case 'policy.set':
      return setPolicy(command, plugins, transaction);
    case 'workload.adopt':
      return adopt(command, id, transaction);
  }
}
