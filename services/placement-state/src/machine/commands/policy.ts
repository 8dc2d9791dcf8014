import {
  applied,
  BUILT_IN_SOLVERS,
  type CommandOf,
  DEFAULT_POLICY,
  entityKey,
  type Outcome,
  type PolicyEntity,
  suggestion,
} from '@berth/contracts';
import type { Plugins } from '@berth/plugins';
import type { Transaction } from '../transaction.ts';
import { merged, overgrown } from './merge.ts';

const UNSET: PolicyEntity = { type: 'policy', policy: {} };

export function setPolicy(
  command: CommandOf<'policy.set'>,
  plugins: Plugins,
  transaction: Transaction,
): Outcome {
  const message = unknownNameIn(command, plugins);
  if (message) return { status: 'invalid', reason: { code: 'invalid', message } };
  const present = transaction.books.entities.get(entityKey(UNSET));
  const policy = merged((present?.type === 'policy' ? present : UNSET).policy, command.policy);
  const refusal = overgrown('the policy', policy);
  if (refusal) return refusal;
  transaction.ensure({ type: 'policy', policy });
  return applied();
}

/** Null is let through under any name, so that what a plugin left behind can be cleared. */
function unknownNameIn({ policy }: CommandOf<'policy.set'>, plugins: Plugins): string | undefined {
  const setIn = (values: object | null | undefined): string[] =>
    Object.entries(values ?? {}).flatMap(([name, value]) => (value === null ? [] : name));
  const fields = [
    ['solver', policy.solver ? [policy.solver] : [], BUILT_IN_SOLVERS, plugins.solvers],
    ['costs', setIn(policy.costs), Object.keys(DEFAULT_POLICY.costs), plugins.costs],
    ['constraints', setIn(policy.constraints), [], plugins.constraints],
  ] as const;
  for (const [field, named, builtIn, added] of fields) {
    const known = [...builtIn, ...added.map(({ name }) => name)];
    const unknown = named.find((name) => !known.includes(name));
    if (unknown === undefined) continue;
    return `policy.${field}: ${unknown} is not built in, nor in a --plugin of placement-state${suggestion(unknown, known)}`;
  }
  return undefined;
}
