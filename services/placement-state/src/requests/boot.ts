import { type Definition, definitionOf, initialInstanceNumbers, type ReasonCode, type ResultBody } from '@berth/api';
import { checkNewWorkload, needsOf, timeTaken } from '@berth/state';
import { verifiedArrangement } from '../lifecycle/arrangements.ts';
import { applyEvictions, applyPlacements, previewOf, type WaitFields } from '../lifecycle/placement.ts';
import { checkSameDefinition, checkTenant, currentResult, timedOut } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import {
  applyUnlessDryRun,
  type Claimed,
  REJECTED,
  type RequestOutcome,
  refusalOrRejected,
} from './claimed-request.ts';

const WAITABLE_REASONS: readonly ReasonCode[] = ['no-match', 'no-capacity', 'search-limit', 'contention'];

export function boot(claimed: Claimed<'boot'>, transaction: Transaction): RequestOutcome {
  const { request, claim } = claimed;
  const { fleet } = transaction;
  const definition = definitionOf(request);
  const existing = fleet.workload(request.workload);
  if (existing)
    return (
      checkTenant(existing, request.tenant) ?? checkSameDefinition(existing, definition) ?? currentResult(existing)
    );
  const needs = needsOf(definition, { workload: request.workload });
  const reason = checkNewWorkload(needs, fleet);
  if (reason) return { status: 'refused', reason };
  if (claim.type !== 'claim') return startWaiting(claimed, definition, transaction) ?? refusalOrRejected(claimed);
  const task = { needs, instances: initialInstanceNumbers(definition), placements: claim.placements };
  const arrangement = verifiedArrangement([task], { evicts: claim.evicts }, fleet);
  if (!arrangement) return REJECTED;
  const preview = previewOf(task, arrangement, fleet);
  return applyUnlessDryRun(claimed, preview, transaction, () => {
    transaction.createWorkload(request.workload, claimed.id, definition);
    applyEvictions(arrangement, transaction);
    return applyPlacements(task, preview, waitFieldsOf(claimed, transaction), transaction);
  });
}

function startWaiting(
  claimed: Claimed<'boot'>,
  definition: Definition,
  transaction: Transaction,
): ResultBody | undefined {
  const { request, claim, id } = claimed;
  if (!request.wait || claim.type !== 'refusal' || !WAITABLE_REASONS.includes(claim.reason.code)) return undefined;
  const { reason } = claim;
  const fields = waitFieldsOf(claimed, transaction);
  if (fields.until !== undefined && fields.until <= transaction.time) return timedOut(fields, reason);
  const waiting: ResultBody = { status: 'waiting', reason };
  return applyUnlessDryRun(claimed, waiting, transaction, () => {
    transaction.createWorkload(request.workload, id, definition);
    transaction.put({ type: 'wait', ...fields, instances: initialInstanceNumbers(definition), reason });
    return waiting;
  });
}

/** A wait counts from when the log took the boot, as the caller's own timeout does. */
function waitFieldsOf({ request, claim }: Claimed<'boot'>, { time }: Transaction): WaitFields {
  const { workload, wait } = request;
  const since = timeTaken(claim.source, time);
  const until = typeof wait === 'number' && wait > 0 ? since + Math.ceil(wait * 1000) : undefined;
  return { workload, whole: true, since, until };
}
