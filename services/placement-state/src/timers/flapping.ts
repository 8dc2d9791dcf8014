import type { ConditionEntity } from '@berth/state';
import type { Transaction } from '../transaction/transaction.ts';

/** A provider is flapping if it goes down again this soon after an outage, and until it has stayed up for this long. */
const STABLE_AFTER_MS = 3_600_000;

export function markUp({ provider, recoveredAt }: ConditionEntity, transaction: Transaction): void {
  const { time } = transaction;
  transaction.patchCondition(provider, {
    down: undefined,
    evacuated: undefined,
    recoveredAt: time,
    flappingUntil: recoveredAt === undefined ? undefined : time + STABLE_AFTER_MS,
  });
}

/** When the provider will have stayed up for long enough that its outages are forgotten. */
export function stableTime({ down, recoveredAt }: ConditionEntity): number {
  return down || recoveredAt === undefined ? Number.POSITIVE_INFINITY : recoveredAt + STABLE_AFTER_MS;
}

export function markStable({ provider }: ConditionEntity, transaction: Transaction): void {
  transaction.patchCondition(provider, { recoveredAt: undefined, flappingUntil: undefined });
}
