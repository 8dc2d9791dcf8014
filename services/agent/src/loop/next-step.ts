// Decides what to do about one instance, from what the cell wants and what the driver has. It does no I/O.
import { type Assignment, canonicalJson } from '@berth/api';
import type { Label, LocalInstance } from '../driver/driver.ts';

export interface Report {
  readonly type: 'instance.started' | 'instance.stopped' | 'instance.failed' | 'instance.finished';
  readonly exitCode?: number;
  readonly message?: string;
}

export type Step =
  | { readonly action: 'stop'; readonly label: Label; readonly keepData: boolean }
  | { readonly action: 'start'; readonly assignment: Assignment }
  | { readonly action: 'move'; readonly assignment: Assignment; readonly from: string }
  | { readonly action: 'update'; readonly assignment: Assignment; readonly label: Label }
  | { readonly action: 'reread'; readonly assignment: Assignment }
  | { readonly action: 'report'; readonly assignment: Assignment; readonly report: Report; readonly afterMs?: number };

/** What this run of the agent has seen of an instance. Losing it costs at most one more start or report. */
export interface Observed {
  /** The claim under which it was running, unless the agent has stopped it since. */
  running?: string;
  failure?: { readonly claim: string; readonly message: string };
}

export interface Situation {
  readonly cell: string;
  readonly host: string;
  readonly movesLive: boolean;
  /** Two in a handover within this host. */
  readonly assignments: readonly Assignment[];
  readonly local: LocalInstance | undefined;
  /** Whether the local instance's claim id is one of this cell and this host. */
  readonly isOwn: boolean;
  readonly observed: Observed;
}

/** The destination reports a live move. The source does so only if that takes this long, lest the move be undone. */
const ARRIVAL_REPORT_MS = 10_000;
const GONE = 'it is no longer running, and the agent did not stop it';

export function isActive(local: LocalInstance | undefined): boolean {
  return local?.state === 'running' || local?.state === 'starting';
}

export function nextStep(situation: Situation): Step | undefined {
  const { assignments, local, isOwn, observed } = situation;
  const assignment = assignments.find(({ state }) => state !== 'moving') ?? assignments[0];
  if (!assignment) return whenUnlisted(situation);
  if (observed.failure?.claim === assignment.claim)
    return report(assignment, { type: 'instance.failed', message: observed.failure.message });
  const current = assignments.find(({ claim }) => claim === local?.label.claim);
  if (current && (local?.state === 'finished' || local?.state === 'failed')) {
    const { state, exitCode, message } = local;
    return report(current, { type: `instance.${state}`, message, ...(state === 'finished' && { exitCode }) });
  }
  // It was evicted and placed here again, so it must start anew, as a gang's other ranks do.
  if (local && isActive(local) && isOwn && !current) return { action: 'stop', label: local.label, keepData: true };
  if (assignment.state === 'moving') return whenLeaving(assignment, situation);
  return local && isActive(local) ? whenActive(assignment, local, situation) : whenMissing(assignment, situation);
}

/** A list without a cell says that another machine is this host. That may be a mistake, so no data is deleted. */
function whenUnlisted({ cell, local, isOwn }: Situation): Step | undefined {
  const keepData = cell === '';
  return local && isOwn && (isActive(local) || !keepData)
    ? { action: 'stop', label: local.label, keepData }
    : undefined;
}

/** The destination fetches a live instance. Any other stops here first, so that it never runs twice. */
function whenLeaving(assignment: Assignment, { movesLive, local }: Situation): Step | undefined {
  if (local?.state === 'moved')
    return { action: 'report', assignment, report: { type: 'instance.stopped' }, afterMs: ARRIVAL_REPORT_MS };
  if (movesLive) return undefined;
  if (local && isActive(local)) return { action: 'stop', label: local.label, keepData: true };
  return report(assignment, { type: 'instance.stopped' });
}

function whenActive(assignment: Assignment, local: LocalInstance, situation: Situation): Step | undefined {
  const { label, state, needsUpdate } = local;
  if (state === 'starting') return undefined;
  const isCurrent = !needsUpdate && canonicalJson(label) === canonicalJson(labelOf(assignment, situation));
  // Its new size may take a restart, and until the move is complete it could not start here.
  const hasArrived = label.claim === assignment.claim && (assignment.from ?? situation.host) !== situation.host;
  return isCurrent || hasArrived
    ? report(assignment, { type: 'instance.started' })
    : { action: 'update', assignment, label };
}

function whenMissing(assignment: Assignment, { host, movesLive, local, observed }: Situation): Step | undefined {
  // Either its move was undone, and it starts again from what is left here, or this list is from before the move.
  if (observed.running === assignment.claim && local?.state === 'moved') return { action: 'reread', assignment };
  if (observed.running === assignment.claim)
    return report(assignment, { type: 'instance.failed', message: local?.message ?? GONE });
  const { from = host } = assignment;
  if (from === host) return { action: 'start', assignment };
  // The assignment loses its `from` when the source has stopped.
  return movesLive ? { action: 'move', assignment, from } : undefined;
}

function report(assignment: Assignment, content: Report): Step {
  return { action: 'report', assignment, report: content };
}

export function labelOf(assignment: Assignment, { cell, host }: Pick<Situation, 'cell' | 'host'>): Label {
  const { uid, claim, workload, tenant, instance, allocations } = assignment;
  return { uid, cell, claim, host, workload, ...(tenant !== undefined && { tenant }), instance, allocations };
}
