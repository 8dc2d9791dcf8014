import type { Provider } from '@berth/state';
import type { Transaction } from '../transaction/transaction.ts';

/** A drain that is ordered again and again answers the latest commands. */
const MAX_DRAIN_IDS = 64;

/** Ordering it again gives the instances whose moves failed a new try. */
export function startDrain(
  { name, condition, instances }: Provider,
  id: string,
  transaction: Transaction,
): void {
  const { ids = [], total = 0 } = condition.drain ?? {};
  const drain = {
    ids: [...new Set([...ids, id])].slice(-MAX_DRAIN_IDS),
    total: Math.max(total, instances.size),
  };
  transaction.patchCondition(name, { drain });
  for (const instance of [...instances])
    transaction.putIfChanged({ ...instance, failedMoves: undefined, obstacle: undefined });
  completeDrainIfEmpty(name, transaction);
}

/** Answers `drained` once nothing lives on the provider or is bound for it. */
export function completeDrainIfEmpty(name: string, transaction: Transaction): void {
  const provider = transaction.fleet.provider(name);
  const drain = provider?.condition.drain;
  if (!drain || provider.instances.size > 0) return;
  for (const id of drain.ids) transaction.notify({ id, provider: name }, { status: 'drained' });
  transaction.patchCondition(name, { drain: { ...drain, ids: [] } });
}
