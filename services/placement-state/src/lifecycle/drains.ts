import type { Provider } from '@berth/state';
import type { Transaction } from '../transaction/transaction.ts';
import { withoutFailedMoves } from './retries.ts';

/** If a drain is ordered many times, only this many of the latest commands are answered `drained`. */
const MAX_DRAIN_IDS = 64;

/** Ordering a drain again retries failed moves at once. Only another `deadlineSeconds` changes its deadline. */
export function startDrain(
  { name, condition, instances }: Provider,
  id: string,
  deadlineSeconds: number | null | undefined,
  transaction: Transaction,
): void {
  const { ids = [], total = 0, deadline } = condition.drain ?? {};
  const seconds = deadlineSeconds === undefined ? deadline?.seconds : deadlineSeconds;
  const changed =
    typeof seconds === 'number' ? { seconds, at: transaction.time + Math.ceil(seconds * 1000) } : undefined;
  const drain = {
    ids: [...new Set([...ids, id])].slice(-MAX_DRAIN_IDS),
    total: Math.max(total, instances.size + transaction.fleet.waitsWithShareOf(name).size),
    deadline: seconds === deadline?.seconds ? deadline : changed,
  };
  transaction.patchCondition(name, { drain });
  for (const instance of [...instances]) transaction.putIfChanged(withoutFailedMoves(instance));
  completeDrainIfEmpty(name, transaction);
}

/** Answers `drained` once no instance uses the provider, is moving to it, or waits with a share of it. */
export function completeDrainIfEmpty(name: string, transaction: Transaction): void {
  const provider = transaction.fleet.provider(name);
  const drain = provider?.condition.drain;
  if (!drain || provider.instances.size + transaction.fleet.waitsWithShareOf(name).size > 0) return;
  for (const id of drain.ids) transaction.sendNotification({ id, provider: name }, { status: 'drained' });
  transaction.patchCondition(name, { drain: { ...drain, ids: [] } });
}
