import type { FailedAttempt, FailureHistory, InstanceEntity, WaitEntity } from '@berth/state';
import type { Transaction } from '../transaction/transaction.ts';

/** The delay before a host is tried again. It doubles with each failure on that host. */
const FIRST_DELAY_MS = 120_000;
const MAX_DELAY_MS = 3_600_000;
/** After a failure, the hosts that failed earlier are excluded for at least this long, so untried hosts go first. */
const UNTRIED_FIRST_MS = 10_000;
const MOVE_PAUSE_MS = 60_000;
const MAX_FAILED_ATTEMPTS = 100;
/** A failure is forgotten after this long, both for its instance and for its host. */
export const FAILURE_RETENTION_MS = 6 * 3_600_000;

export function failureHistoryOf({ failedOn, failedAttempts, lastFailure }: FailureHistory): FailureHistory {
  return { failedOn, failedAttempts, lastFailure };
}

/** Returns the instance with one more failure in its history, and with that host excluded until its delay ends. */
export function withFailedAttempt(
  instance: InstanceEntity,
  { host, kind }: Pick<FailedAttempt, 'host' | 'kind'>,
  { time, fleet }: Transaction,
): InstanceEntity {
  const isMove = kind === 'move';
  const isSameList = (attempt: FailedAttempt): boolean => (attempt.kind === 'move') === isMove;
  const earlier = instance.failedAttempts ?? [];
  const previous = earlier.find((attempt) => attempt.host === host && isSameList(attempt));
  const count = (previous?.count ?? 0) + 1;
  const retryAt = time + Math.min(MAX_DELAY_MS, FIRST_DELAY_MS * 2 ** (count - 1));
  const attempts = [
    ...earlier.filter((attempt) => attempt !== previous),
    { host, kind, count, at: time, retryAt },
  ].slice(-MAX_FAILED_ATTEMPTS);
  const hosts = attempts.filter(isSameList).map((attempt) => attempt.host);
  const movesPausedUntil = isMove && hosts.length >= fleet.policy.maxStartAttempts ? time + MOVE_PAUSE_MS : undefined;
  const earliest = (movesPausedUntil ?? time) + UNTRIED_FIRST_MS;
  const failedAttempts = attempts.map((attempt) =>
    isSameList(attempt) ? { ...attempt, retryAt: Math.max(attempt.retryAt, earliest) } : attempt,
  );
  return { ...instance, failedAttempts, ...(isMove ? { failedMoves: hosts, movesPausedUntil } : { failedOn: hosts }) };
}

/** The failed starts no longer add up to a release. They are kept so that the delay grows if it keeps crashing. */
export function withStartConfirmed(instance: InstanceEntity): InstanceEntity {
  const failedAttempts = instance.failedAttempts?.map(
    (attempt): FailedAttempt => (attempt.kind === 'start' ? { ...attempt, kind: 'run' } : attempt),
  );
  const startsAfter = instance.pendingGrowth && instance.startsAfter;
  return { ...instance, state: 'running', startsAfter, failedOn: undefined, failedAttempts };
}

export function withoutFailedMoves(instance: InstanceEntity): InstanceEntity {
  const failedAttempts = unlessEmpty(instance.failedAttempts?.filter(({ kind }) => kind !== 'move'));
  return { ...instance, failedAttempts, failedMoves: undefined, movesPausedUntil: undefined, obstacle: undefined };
}

/** When `expireFailedAttempts` next has something to do. */
export function nextRetryTime(entity: InstanceEntity | WaitEntity): number {
  const { failedOn, failedAttempts, lastFailure } = entity;
  const { failedMoves, movesPausedUntil }: Partial<InstanceEntity> = entity.type === 'instance' ? entity : {};
  if (!failedOn && !failedMoves && !failedAttempts && !lastFailure) return Number.POSITIVE_INFINITY;
  return Math.min(
    movesPausedUntil ?? Number.POSITIVE_INFINITY,
    ...(failedOn ?? []).map((host) => retryTimeOf(entity, host, false)),
    ...(failedMoves ?? []).map((host) => retryTimeOf(entity, host, true)),
    ...[...(failedAttempts ?? []), ...(lastFailure ? [lastFailure] : [])].map(({ at }) => at + FAILURE_RETENTION_MS),
  );
}

/** Stops excluding the hosts whose delay has ended, and forgets old failures. */
export function expireFailedAttempts(entity: InstanceEntity | WaitEntity, transaction: Transaction): void {
  const { time } = transaction;
  const stillExcluded = (hosts: readonly string[] | undefined, isMove: boolean): string[] | undefined =>
    unlessEmpty(hosts?.filter((host) => retryTimeOf(entity, host, isMove) > time));
  const hadExclusions = entity.failedOn || (entity.type === 'instance' && entity.failedMoves);
  const isRecent = ({ at }: Pick<FailedAttempt, 'at'>): boolean => at + FAILURE_RETENTION_MS > time;
  const aged = {
    failedOn: stillExcluded(entity.failedOn, false),
    failedAttempts: unlessEmpty(entity.failedAttempts?.filter(isRecent)),
    lastFailure: entity.lastFailure && isRecent(entity.lastFailure) ? entity.lastFailure : undefined,
    obstacle: hadExclusions ? undefined : entity.obstacle,
  };
  if (entity.type === 'wait') {
    transaction.put({ ...entity, ...aged });
    return;
  }
  const movesPausedUntil = (entity.movesPausedUntil ?? 0) > time ? entity.movesPausedUntil : undefined;
  transaction.put({ ...entity, ...aged, failedMoves: stillExcluded(entity.failedMoves, true), movesPausedUntil });
}

/** Older ledgers list the hosts without `failedAttempts`. Their delay counts from the record's own time. */
function retryTimeOf(entity: InstanceEntity | WaitEntity, host: string, isMove: boolean): number {
  const attempt = entity.failedAttempts?.find((each) => each.host === host && (each.kind === 'move') === isMove);
  return attempt?.retryAt ?? (entity.type === 'wait' ? entity.since : entity.claimedAt) + FIRST_DELAY_MS;
}

function unlessEmpty<Item>(items: Item[] | undefined): Item[] | undefined {
  return items?.length ? items : undefined;
}
