import { agentWords, applied, quoteAgentWords, type Reason, type ReportOf, type ResultBody, refused } from '@berth/api';
import type { ClaimedPlace, InstanceEntity, Provider } from '@berth/state';
import {
  definitionOfInstance,
  type Fleet,
  instanceNumbersOf,
  isExternal,
  type Workload,
  workloadNameOf,
} from '@berth/state';
import { restartGang } from '../lifecycle/evictions.ts';
import { releaseInstances } from '../lifecycle/instances.ts';
import { completeMove, undoMove } from '../lifecycle/moves.ts';
import { endPendingStops } from '../lifecycle/pending-stops.ts';
import { withStartConfirmed } from '../lifecycle/retries.ts';
import { failInstance, hasRunLong } from '../lifecycle/start-failures.ts';
import { releasedResult } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { recordHostFailure, recordHostSuccess } from './host-failures.ts';

const MAX_MESSAGE_LENGTH = 4096;

type InstanceReport = ReportOf<'instance.started' | 'instance.finished' | 'instance.failed'>;
type ReportedInstance = Pick<InstanceReport, 'provider' | 'workload' | 'tenant' | 'instance' | 'claim'>;

/** A report that is late, repeated or from the wrong host changes nothing. */
export function applyInstanceReport(report: InstanceReport, transaction: Transaction): ResultBody {
  if (report.type !== 'instance.started' && confirmStop(report, transaction)) return applied();
  const [instance, another] = instancesMeantBy(report, transaction.fleet);
  if (another)
    return refused('conflict', `several tenants have ${report.workload} on ${report.provider}; give the claim`);
  const reported = instance && reportedPlace(report, instance);
  if (!instance || !reported)
    return ignored(`instance ${report.instance} of ${report.workload} is not on ${report.provider}`);
  if (isStale(report.claim, reported.claim)) return ignored(`the claim is now ${reported.claim}, not ${report.claim}`);
  const isDestination = reported === instance.move;
  if (report.type === 'instance.finished') applyFinished(report, instance, transaction);
  else if (report.type === 'instance.started') applyStarted(report, instance, isDestination, transaction);
  else applyFailed(report, instance, isDestination, transaction);
  return applied();
}

/** Where tenants share the name, the claim id tells their instances apart. */
function instancesMeantBy(report: ReportedInstance, fleet: Fleet): InstanceEntity[] {
  const { workload: name, instance: number, provider, claim, tenant } = report;
  const isShared = fleet.qualifiedKeysOf(name).size > 0;
  const onHost = isShared ? fleet.instanceNamesOn(fleet.provider(provider) as Provider).map(([key]) => key) : [name];
  const instances = [...new Set(onHost)]
    .filter(
      (key) => workloadNameOf(key) === name && (tenant === undefined || fleet.definitionOf(key)?.tenant === tenant),
    )
    .flatMap((key) => fleet.workload(key)?.instances.get(number) ?? [])
    .filter((instance) => reportedPlace(report, instance) && !isExternal(instance, fleet));
  if (claim === undefined) return instances;
  const claimed = instances.filter((instance) => reportedPlace(report, instance)?.claim === claim);
  return claimed.length > 0 ? claimed : instances.slice(0, 1);
}

/** The host ran it, so no outcome counts against the host. A rank that fails ends its whole gang. */
function applyFinished(
  report: ReportOf<'instance.finished'>,
  instance: InstanceEntity,
  transaction: Transaction,
): void {
  const { fleet } = transaction;
  const { provider, exitCode, outcome = exitCode ? 'failed' : 'succeeded' } = report;
  const message = report.message?.slice(0, MAX_MESSAGE_LENGTH);
  const workload = fleet.workload(instance.workload) as Workload;
  const ending =
    outcome === 'failed' && workload.entity.definition.gang ? instanceNumbersOf(workload) : [instance.instance];
  const code = exitCode === undefined ? '' : `, with exit code ${exitCode}`;
  const words = message === undefined ? '' : `: ${quoteAgentWords(message)}`;
  const reason: Reason = {
    code: 'finished',
    message: `instance ${instance.instance} ${outcome} on ${provider}${code}${words}`,
  };
  transaction.notifyOwner(instance.workload, {
    ...releasedResult(workload, ending),
    reason,
    outcome,
    exitCode,
    message,
  });
  releaseInstances(workload, ending, transaction);
}

/** Both ends of a move may be on one host. A report without a claim id is then about the destination. */
function reportedPlace({ provider, claim }: ReportedInstance, instance: InstanceEntity): ClaimedPlace | undefined {
  const places = [instance.move, instance].filter((place) => place?.host === provider);
  return places.find((place) => place?.claim === claim) ?? places[0];
}

function applyStarted(
  { provider }: InstanceReport,
  instance: InstanceEntity,
  isDestination: boolean,
  transaction: Transaction,
): void {
  // The report may come after the grace period, or after the delays of the hosts that failed.
  const hasFailedStarts = instance.failedOn || instance.failedAttempts?.some(({ kind }) => kind === 'start');
  if (!isDestination && instance.state === 'running' && !hasFailedStarts) return;
  recordHostSuccess(provider, instance, transaction);
  if (isDestination) completeMove(instance, 'running', transaction);
  else transaction.put(withStartConfirmed(instance));
}

function applyFailed(
  { provider, message }: ReportOf<'instance.failed'>,
  instance: InstanceEntity,
  isDestination: boolean,
  transaction: Transaction,
): void {
  const cause = message === undefined ? '' : `: ${quoteAgentWords(message)}`;
  const isStart = isDestination || !hasRunLong(instance, transaction);
  const reason: Reason = {
    code: 'start-failed',
    message: `it failed${isDestination || instance.state === 'starting' ? ' to start' : ''} on ${provider}${cause}`,
  };
  if (isStart) recordHostFailure(provider, instance, transaction);
  const lastFailure = { host: provider, at: transaction.time, message: message && agentWords(message) };
  transaction.put({ ...instance, lastFailure });
  // Members of gangs and groups are compared by identity, so what follows needs the fleet's own object.
  const failed = transaction.fleet.workload(instance.workload)?.instances.get(instance.instance) as InstanceEntity;
  if (isDestination) undoMove(failed, reason, transaction);
  else failInstance(failed, reason, transaction);
}

export function applyStopped(report: ReportOf<'instance.stopped'>, transaction: Transaction): ResultBody {
  const isAwaited = confirmStop(report, transaction) || stopMoveSource(report, transaction);
  return isAwaited ? applied() : ignored(`nothing waits for claim ${report.claim} to stop`);
}

/** An agent that can't hand over a running instance stops it at the source. Returns whether the report says that. */
function stopMoveSource(report: ReportOf<'instance.stopped'>, transaction: Transaction): boolean {
  const { fleet, time } = transaction;
  const { provider, workload, instance: number, claim } = report;
  if (workload === undefined || number === undefined) return false;
  const [instance] = instancesMeantBy({ ...report, workload, instance: number }, fleet);
  if (!instance?.move || instance.claim !== claim || instance.host !== provider) return false;
  if (definitionOfInstance(instance, fleet).gang) restartGang(instance, transaction);
  // The destination could not start it before now, so its grace period counts from now.
  else completeMove({ ...instance, move: { ...instance.move, claimedAt: time } }, 'starting', transaction);
  return true;
}

function confirmStop(
  { provider, claim }: Pick<InstanceReport, 'provider' | 'claim'>,
  transaction: Transaction,
): boolean {
  return endPendingStops(provider, (stop) => stop.claim === claim, transaction) > 0;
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
