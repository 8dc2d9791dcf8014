import {
  applied,
  type InstanceEntity,
  type Outcome,
  quote,
  type Reason,
  type ReportOf,
} from '@berth/contracts';
import type { Provider } from '@berth/fleet';
import { blameHost, creditHost, failStart } from '../lifecycle/failures.ts';
import { completeMove, undoMove } from '../lifecycle/moves.ts';
import { retire } from '../lifecycle/occupancy.ts';
import type { Transaction } from '../transaction.ts';

type InstanceReport = ReportOf<'instance.started' | 'instance.finished' | 'instance.failed'>;

/** A report that is late, repeated or from another host changes nothing. */
export function takeInstanceReport(report: InstanceReport, transaction: Transaction): Outcome {
  const instance = transaction.fleet.workload(report.workload)?.instances.get(report.instance);
  const end = [instance, instance?.move].find((place) => place?.host === report.provider);
  if (!instance || !end)
    return ignored(`instance ${report.instance} of ${report.workload} is not on ${report.provider}`);
  if (isStale(report.claim, end.claim)) return ignored(`the claim is now ${end.claim}, not ${report.claim}`);
  const isDestination = end === instance.move;
  if (report.type === 'instance.finished') retire(instance, transaction);
  else if (report.type === 'instance.started') takeStart(report, instance, isDestination, transaction);
  else takeFailure(report, instance, isDestination, transaction);
  return applied();
}

function takeStart(
  { provider }: InstanceReport,
  instance: InstanceEntity,
  isDestination: boolean,
  transaction: Transaction,
): void {
  if (isDestination || instance.state === 'starting') creditHost(provider, transaction);
  if (isDestination) completeMove(instance, 'running', transaction);
  else if (instance.state === 'starting' || instance.failedOn)
    transaction.put({ ...instance, state: 'running', failedOn: undefined });
}

function takeFailure(
  { provider, workload, message }: ReportOf<'instance.failed'>,
  instance: InstanceEntity,
  isDestination: boolean,
  transaction: Transaction,
): void {
  const cause = message === undefined ? '' : `: ${quote(message)}`;
  const reason: Reason = { code: 'start-failed', message: `it failed to start on ${provider}${cause}` };
  blameHost(provider, workload, transaction);
  if (isDestination) undoMove(instance, reason, transaction);
  else failStart(instance, reason, transaction);
}

export function takeCleaning(
  report: ReportOf<'provider.cleaned'>,
  node: Provider,
  transaction: Transaction,
): Outcome {
  const { cleaning } = node.condition;
  if (cleaning === undefined) return ignored(`${node.name} is not waiting to be cleaned`);
  if (isStale(report.claim, cleaning))
    return ignored(`${node.name} must be cleaned after claim ${cleaning}, not ${report.claim}`);
  transaction.amend(node.name, { cleaning: undefined });
  return applied();
}

function isStale(echoed: string | undefined, claim: string): boolean {
  return echoed !== undefined && echoed !== claim;
}

function ignored(why: string): Outcome {
  return applied([`nothing changed: ${why}`]);
}
