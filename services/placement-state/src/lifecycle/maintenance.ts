// The progress of `berth maintain`. It is checked here, so that no run undoes what an operator or another run has done.
import { type CommandOf, isHeldStep, MAINTENANCE_LEASE_SECONDS, type ResultBody, refused } from '@berth/api';
import type { ConditionEntity, MaintenanceProgress, Provider } from '@berth/state';
import type { Transaction } from '../transaction/transaction.ts';

const DAY_MS = 24 * 3_600_000;
/** A host that has been told to reboot may report once more. By default it gets a third of its `ttlSeconds` to stop. */
const MAX_DEFAULT_SETTLE_SECONDS = 30;
/** An abandoned run stops steering instances after a day, and can be continued for two weeks. */
const KEPT_MS = { pending: DAY_MS, done: 14 * DAY_MS };

type ProviderSet = CommandOf<'provider.set'>;

export function checkMaintenance(
  { maintenance, status }: ProviderSet,
  { name, report, condition }: Provider,
  time: number,
): ResultBody | undefined {
  if (!maintenance) return undefined;
  if (!report || report.shared) return refused('conflict', `${name} is not a host, so it can't be maintained`);
  const present = condition.maintenance;
  if (present && isHeldStep(present.step)) {
    const isTaken = present.runner !== undefined && present.runner !== maintenance.runner && present.until > time;
    return isTaken ? refused('in-use', `another berth maintain is at work on ${name}`) : undefined;
  }
  const mayBegin = maintenance.step === 'draining' && status === 'draining' && condition.status === undefined;
  if (mayBegin || (status === undefined && !isHeldStep(maintenance.step))) return undefined;
  return refused('conflict', `someone else has set ${name} to ${condition.status ?? 'enabled'}`);
}

/**
 * Call it before the status changes. An operator who sets a status takes the host from the run that holds it,
 * unless that only repeats its drain.
 */
export function recordMaintenance(command: ProviderSet, provider: Provider, transaction: Transaction): void {
  const { maintenance, status, reason } = command;
  const { name, condition } = provider;
  const isHeld = isHeldStep(condition.maintenance?.step);
  // A run lets go of a host only together with its status.
  if (isHeld && !isHeldStep(maintenance?.step) && status === undefined) return;
  const continuesDrain = status === 'draining' && condition.status === 'draining' && reason === undefined;
  const isTakenOver = status !== undefined && !continuesDrain && isHeld;
  if (maintenance)
    transaction.patchCondition(name, { maintenance: progressOf(maintenance, provider, transaction.time) });
  else if (maintenance === null || isTakenOver) transaction.patchCondition(name, { maintenance: undefined });
}

function progressOf(
  { run, step, runner, release, settleSeconds }: NonNullable<ProviderSet['maintenance']>,
  provider: Provider,
  time: number,
): MaintenanceProgress {
  if (step === 'pending' || step === 'done') return { run, step, until: time + KEPT_MS[step] };
  return {
    run,
    step,
    runner: release ? undefined : runner,
    until: time + MAINTENANCE_LEASE_SECONDS * 1000,
    awaitsReportAfter: step === 'checking' ? settledTime(provider, settleSeconds, time) : undefined,
  };
}

function settledTime({ report, condition }: Provider, seconds: number | undefined, time: number): number | undefined {
  if (condition.maintenance?.step === 'checking') return condition.maintenance.awaitsReportAfter;
  if (report?.ttlSeconds === undefined) return undefined;
  return time + Math.ceil(1000 * (seconds ?? Math.min(report.ttlSeconds / 3, MAX_DEFAULT_SETTLE_SECONDS)));
}

/** Call it before the provider is marked up. */
export function noteReport({ provider, maintenance, down }: ConditionEntity, transaction: Transaction): void {
  if (maintenance?.awaitsReportAfter !== undefined && (down || transaction.time >= maintenance.awaitsReportAfter))
    transaction.patchCondition(provider, { maintenance: { ...maintenance, awaitsReportAfter: undefined } });
}

export function maintenanceExpiryTime({ maintenance }: ConditionEntity): number {
  return maintenance && !isHeldStep(maintenance.step) ? maintenance.until : Number.POSITIVE_INFINITY;
}
