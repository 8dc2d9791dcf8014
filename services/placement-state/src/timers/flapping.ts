import { isHeldStep } from '@berth/api';
import type { ConditionEntity } from '@berth/state';
import type { Transaction } from '../transaction/transaction.ts';

/** A provider is flapping if it goes down again this soon after an outage, and until it has stayed up for this long. */
const STABLE_AFTER_MS = 3_600_000;

export const NOT_DOWN = { down: undefined, downAt: undefined, evacuated: undefined };

/** An outage during a rolling maintenance is planned, and doesn't count. */
export function markUp({ provider, recoveredAt, maintenance }: ConditionEntity, transaction: Transaction): void {
  const { time } = transaction;
  const outage = { recoveredAt: time, flappingUntil: recoveredAt === undefined ? undefined : time + STABLE_AFTER_MS };
  const isPlanned = isHeldStep(maintenance?.step);
  transaction.patchCondition(provider, { ...NOT_DOWN, ...(!isPlanned && outage) });
}

/** When the provider will have stayed up for long enough that its outages are forgotten. */
export function stableTime({ down, recoveredAt }: ConditionEntity): number {
  return down || recoveredAt === undefined ? Number.POSITIVE_INFINITY : recoveredAt + STABLE_AFTER_MS;
}

export function markStable({ provider }: ConditionEntity, transaction: Transaction): void {
  transaction.patchCondition(provider, { recoveredAt: undefined, flappingUntil: undefined });
}
