import type { Reason, RebalanceDocument, RebalanceProgress, RebalanceSummary } from '@berth/api';
import type { StepVerdict } from '../checks/rebalance-steps.ts';
import type { Fleet } from '../fleet/fleet.ts';
import { workloadNameOf } from '../formats/keys.ts';
import type { RebalanceEntity, StepEntity } from '../formats/rebalances.ts';
import { timeText } from './workload.ts';

export function progressOf(steps: readonly StepEntity[]): RebalanceProgress {
  const progress = { total: steps.length, pending: 0, moving: 0, done: 0, failed: 0, skipped: 0, cancelled: 0 };
  for (const { state } of steps) progress[state] += 1;
  return progress;
}

export function rebalanceSummaryOf(rebalance: RebalanceEntity, fleet: Fleet): RebalanceSummary {
  const { id, tenant, goal, automatic, startedAt, endedAt, cancelled } = rebalance;
  const [active, ended] = cancelled ? (['cancelling', 'cancelled'] as const) : (['running', 'finished'] as const);
  return {
    id,
    tenant,
    goal,
    automatic,
    status: endedAt === undefined ? active : ended,
    startedAt: new Date(startedAt).toISOString(),
    endedAt: timeText(endedAt),
    progress: progressOf(fleet.rebalances.stepsOf(rebalance)),
  };
}

/** `verdicts` are those of its pending steps. */
export function rebalanceDocumentOf(
  rebalance: RebalanceEntity,
  verdicts: readonly StepVerdict[],
  fleet: Fleet,
): RebalanceDocument {
  const summary = rebalanceSummaryOf(rebalance, fleet);
  const waits = new Map(verdicts.map((verdict) => [verdict.step, waitReasonOf(verdict)]));
  const unblocked = verdicts.filter(({ type }) => type !== 'blocked');
  const isStuck =
    summary.progress.moving === 0 &&
    unblocked.length > 0 &&
    unblocked.every((verdict) => verdict.type === 'held' && verdict.isStalled);
  return {
    ...summary,
    stuck: isStuck || undefined,
    before: rebalance.before,
    after: rebalance.after,
    moves: fleet.rebalances.stepsOf(rebalance).map((step) => {
      const { workload, tenant, instance, from, to, state, moveClaim, reason = waits.get(step) } = step;
      return {
        workload: workloadNameOf(workload),
        tenant,
        instance,
        from,
        to: to.host,
        state,
        claim: moveClaim,
        reason,
      };
    }),
  };
}

function waitReasonOf(verdict: StepVerdict): Reason | undefined {
  if (verdict.type === 'start') return undefined;
  const { code, message } = verdict.reason;
  return { code, message: verdict.type === 'blocked' ? `${message}; it waits for the other moves` : message };
}
