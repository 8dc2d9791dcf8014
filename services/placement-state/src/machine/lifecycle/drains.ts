import type { Provider } from '@berth/fleet';
import type { Transaction } from '../transaction.ts';

/** A drain that is ordered again and again answers the latest commands. */
const MOST_IDS = 64;

/** Ordering it again gives the instances whose moves failed a new try. */
export function startDrain(
  { name, condition, instances }: Provider,
  id: string,
  transaction: Transaction,
): void {
  const { ids = [], total = 0 } = condition.drain ?? {};
  const drain = { ids: [...new Set([...ids, id])].slice(-MOST_IDS), total: Math.max(total, instances.size) };
  transaction.amend(name, { drain });
  for (const instance of [...instances])
    transaction.ensure({ ...instance, failedMoves: undefined, obstacle: undefined });
  concludeDrain(name, transaction);
}

/** Answers `drained` once nothing lives on the provider or is bound for it. */
export function concludeDrain(name: string, transaction: Transaction): void {
  const provider = transaction.fleet.provider(name);
  const drain = provider?.condition.drain;
  if (!drain || provider.instances.size > 0) return;
  for (const id of drain.ids) transaction.announce({ id, provider: name }, { status: 'drained' });
  transaction.amend(name, { drain: { ...drain, ids: [] } });
}
