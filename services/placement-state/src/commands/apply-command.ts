import { type Command, formatPosition, type Position, type ResultBody } from '@berth/api';
import type { Plugins } from '@berth/engine';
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
  transaction: Transaction,
): ResultBody {
  const id = command.id ?? formatPosition(position);
  switch (command.type) {
    case 'aggregate.set':
      return setAggregate(command, transaction);
    case 'aggregate.delete':
      return deleteAggregate(command, transaction);
    case 'provider.set':
      return setProvider(command, id, transaction);
    case 'provider.delete':
      return deleteProvider(command, transaction);
    case 'policy.set':
      return setPolicy(command, plugins, transaction);
    case 'workload.adopt':
      return adopt(command, id, transaction);
  }
}
