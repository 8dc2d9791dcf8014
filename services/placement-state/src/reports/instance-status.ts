import { applied, quote, type Reason, type ReportOf, type ResultBody } from '@berth/api';
import type { InstanceEntity, Provider } from '@berth/state';
import { deleteInstance } from '../lifecycle/instances.ts';
import { completeMove, undoMove } from '../lifecycle/moves.ts';
import { failStart, recordHostFailure, recordHostSuccess } from '../lifecycle/start-failures.ts';
import type { Transaction } from '../transaction/transaction.ts';

type InstanceReport = ReportOf<'instance.started' | 'instance.finished' | 'instance.failed'>;

/** A report that is late, repeated or from the wrong host changes nothing. */
export function applyInstanceReport(report: InstanceReport, transaction: Transaction): ResultBody {
  const instance = transaction.fleet.workload(report.workload)?.instances.get(report.instance);
  const reported = [instance, instance?.move].find((place) => place?.host === report.provider);
  if (!instance || !reported)
    return ignored(`instance ${report.instance} of ${report.workload} is not on ${report.provider}`);
  if (isStale(report.claim, reported.claim)) return ignored(`the claim is now ${reported.claim}, not ${report.claim}`);
  const isDestination = reported === instance.move;
  if (report.type === 'instance.finished') deleteInstance(instance, transaction);
  else if (report.type === 'instance.started') applyStarted(report, instance, isDestination, transaction);
  else applyFailed(report, instance, isDestination, transaction);
  return applied();
}

function applyStarted(
  { provider }: InstanceReport,
  instance: InstanceEntity,
  isDestination: boolean,
  transaction: Transaction,
): void {
  if (isDestination || instance.state === 'starting') recordHostSuccess(provider, transaction);
  if (isDestination) completeMove(instance, 'running', transaction);
  else if (instance.state === 'starting' || instance.failedOn)
    transaction.put({ ...instance, state: 'running', failedOn: undefined });
}

function applyFailed(
  { provider, workload, message }: ReportOf<'instance.failed'>,
  instance: InstanceEntity,
  isDestination: boolean,
  transaction: Transaction,
): void {
  const cause = message === undefined ? '' : `: ${quote(message)}`;
  const reason: Reason = { code: 'start-failed', message: `it failed to start on ${provider}${cause}` };
  recordHostFailure(provider, workload, transaction);
  if (isDestination) undoMove(instance, reason, transaction);
  else failStart(instance, reason, transaction);
}

export function applyCleaned(
  report: ReportOf<'provider.cleaned'>,
  node: Provider,
  transaction: Transaction,
): ResultBody {
  const { cleaning } = node.condition;
  if (cleaning === undefined) return ignored(`${node.name} is not waiting to be cleaned`);
  if (isStale(report.claim, cleaning))
    return ignored(`${node.name} must be cleaned after claim ${cleaning}, not ${report.claim}`);
  transaction.patchCondition(node.name, { cleaning: undefined });
  return applied();
}

function isStale(echoed: string | undefined, claimId: string): boolean {
  return echoed !== undefined && echoed !== claimId;
}

function ignored(why: string): ResultBody {
  return applied([`nothing changed: ${why}`]);
}
