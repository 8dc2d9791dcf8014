// Decides whether failed starts are the fault of a host, and sets such a host aside.
import { hash } from 'node:crypto';
import { canonicalJson } from '@berth/api';
import { type ConditionEntity, definitionOfInstance, type HostFailure, type InstanceEntity } from '@berth/state';
import { FAILURE_RETENTION_MS } from '../lifecycle/retries.ts';
import type { Transaction } from '../transaction/transaction.ts';

/** Twice the largest `maxHostFailures`. */
const MAX_HOST_FAILURES = 200;

/** A workload that fails on several hosts is evidence against none of them, until it starts on another. */
export function recordHostFailure(host: string, instance: InstanceEntity, transaction: Transaction): void {
  const { workload, failedAttempts = [] } = instance;
  const others = failedAttempts.filter((attempt) => attempt.host !== host).map((attempt) => attempt.host);
  setOutcome(others, workload, 'failed', transaction);
  const { failedStarts = [], setAsideAt } = transaction.fleet.provider(host)?.condition ?? {};
  if (setAsideAt !== undefined) return;
  const failure: HostFailure = {
    workload,
    at: transaction.time,
    cause: causeOf(instance, transaction),
    elsewhere: others.length > 0 ? 'failed' : undefined,
  };
  const earlier = failedStarts.filter((each) => each.workload !== workload);
  setFailedStarts(host, [...earlier, failure].slice(-MAX_HOST_FAILURES), transaction);
}

/** A start resets its host's count unless the host is set aside, and counts against the hosts where it had failed. */
export function recordHostSuccess(host: string, instance: InstanceEntity, transaction: Transaction): void {
  const { failedStarts, setAsideAt } = transaction.fleet.provider(host)?.condition ?? {};
  if (failedStarts && setAsideAt === undefined) clearHostFailures(host, transaction);
  const others = instance.failedAttempts?.filter((attempt) => attempt.kind !== 'run' && attempt.host !== host);
  if (others)
    setOutcome(
      others.map((attempt) => attempt.host),
      instance.workload,
      'started',
      transaction,
    );
}

export function clearHostFailures(host: string, transaction: Transaction): void {
  transaction.patchCondition(host, { failedStarts: undefined, failures: undefined, setAsideAt: undefined });
}

/**
 * When `expireHostFailures` next has something to do. Older ledgers have `failures` without times, which end at once.
 */
export function nextHostFailureTime(
  { failedStarts, failures, setAsideAt }: ConditionEntity,
  setAsideSeconds: number,
): number {
  if (setAsideAt !== undefined) return setAsideAt + setAsideSeconds * 1000;
  if (failures) return 0;
  return (failedStarts?.[0]?.at ?? Number.POSITIVE_INFINITY) + FAILURE_RETENTION_MS;
}

export function expireHostFailures(
  { provider, failedStarts = [], setAsideAt }: ConditionEntity,
  transaction: Transaction,
): void {
  const recent = failedStarts.filter(({ at }) => at + FAILURE_RETENTION_MS > transaction.time);
  setFailedStarts(provider, setAsideAt === undefined ? recent : [], transaction);
}

/** What other workloads may share with this one, and fail for: its tenant or, without a tenant, its `spec`. */
function causeOf(instance: InstanceEntity, { fleet }: Transaction): string | undefined {
  const { tenant, spec } = definitionOfInstance(instance, fleet);
  if (tenant !== undefined) return `tenant ${tenant}`;
  return spec === undefined ? undefined : `spec ${hash('sha256', canonicalJson(spec), 'base64').slice(0, 16)}`;
}

function setOutcome(
  hosts: readonly string[],
  workload: string,
  elsewhere: HostFailure['elsewhere'],
  transaction: Transaction,
): void {
  for (const host of hosts) {
    const failedStarts = transaction.fleet.provider(host)?.condition.failedStarts;
    if (!failedStarts?.some((each) => each.workload === workload)) continue;
    const updated = failedStarts.map((each) => (each.workload === workload ? { ...each, elsewhere } : each));
    setFailedStarts(host, updated, transaction);
  }
}

/** Failures with one cause count once, except that each workload that then started elsewhere counts by itself. */
function setFailedStarts(host: string, failedStarts: readonly HostFailure[], transaction: Transaction): void {
  const { fleet, time } = transaction;
  const evidence = failedStarts.filter(({ elsewhere }) => elsewhere !== 'failed');
  const causes = new Set(evidence.map((each) => (each.elsewhere === 'started' ? each : (each.cause ?? each))));
  const isTooMany = causes.size >= fleet.policy.maxHostFailures;
  transaction.patchCondition(host, {
    failedStarts: failedStarts.length > 0 ? failedStarts : undefined,
    failures: isTooMany ? evidence.map(({ workload }) => workload) : undefined,
    setAsideAt: isTooMany ? (fleet.provider(host)?.condition.setAsideAt ?? time) : undefined,
  });
}
