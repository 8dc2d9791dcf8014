import { type Command, formatPosition, type Outcome, type Position } from '@berth/contracts';
import type { Transaction } from '../transaction.ts';
import { adopt } from './adopt.ts';
import { deleteAggregate, setAggregate } from './aggregates.ts';
import { setPolicy } from './policy.ts';
import { deleteProvider, setProvider } from './providers.ts';

/** A command takes effect whole, or not at all. */
export function obeyCommand(command: Command, position: Position, transaction: Transaction): Outcome {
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
      return setPolicy(command, transaction);
    case 'workload.adopt':
      return adopt(command, id, transaction);
  }
}
