import { applied, type CommandOf, entityKey, type Outcome, type PolicyEntity } from '@berth/contracts';
import type { Transaction } from '../transaction.ts';
import { merged, overgrown } from './merge.ts';

const UNSET: PolicyEntity = { type: 'policy', policy: {} };

export function setPolicy(command: CommandOf<'policy.set'>, transaction: Transaction): Outcome {
  const present = transaction.books.entities.get(entityKey(UNSET));
  const policy = merged((present?.type === 'policy' ? present : UNSET).policy, command.policy);
  const refusal = overgrown('the policy', policy);
  if (refusal) return refusal;
  transaction.ensure({ type: 'policy', policy });
  return applied();
}
