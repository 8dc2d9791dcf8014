import {
  checkSize,
  type Definition,
  definitionOf,
  initialInstanceNumbers,
  jsonBytes,
  type Reason,
  type ReasonCode,
  type ResultBody,
} from '@berth/api';
import {
  bookingFits,
  bookingOf,
  checkAdmissionOfTask,
  checkNewWorkload,
  checkSpareRoom,
  lookUpWorkload,
  mayReclaimSharedLimit,
  needsOfBoot,
  type PlacedTask,
  timeTaken,
} from '@berth/state';
import { verifiedArrangement } from '../lifecycle/arrangements.ts';
import { applyEvictions, applyPlacements, previewOf, type WaitFields } from '../lifecycle/placement.ts';
import { checkSameDefinition, currentResult, timedOut, timesOf } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { applyUnlessDryRun, type Claimed, REJECTED, type RequestOutcome } from './claimed-request.ts';

const WAITABLE_REASONS: readonly ReasonCode[] = ['no-match', 'no-capacity', 'over-quota', 'search-limit', 'contention'];

export function boot(claimed: Claimed<'boot'>, transaction: Transaction): RequestOutcome {
  const { request, claim } = claimed;
  const { fleet } = transaction;
  const { workload: existing, key, reason: taken } = lookUpWorkload(request, fleet);
  if (existing) return checkSameDefinition(existing, definitionOf(request)) ?? currentResult(existing);
  const needs = needsOfBoot(request, fleet, { workload: key });
  const { definition } = needs;
  const reason = taken ?? checkNewWorkload(needs, fleet);
  if (reason) return { status: 'refused', reason };
  if (claim.type === 'refusal') return refuseOrWait(claimed, key, definition, claim.reason, transaction);
  if (claim.type !== 'claim') return REJECTED;
  const task = { needs, instances: initialInstanceNumbers(definition), placements: claim.placements };
  const arrangement = needs.startAt === undefined && verifiedArrangement([task], { evicts: claim.evicts }, fleet);
  if (!arrangement) {
    // Deciding again is of no use to a boot that other schedulers' claims have left no room in its limit.
    const overQuota = checkAdmissionOfTask(task, fleet);
    if (overQuota && !mayReclaimSharedLimit(task, fleet))
      return refuseOrWait(claimed, key, definition, overQuota, transaction);
    return needs.startAt === undefined ? REJECTED : book(claimed, key, task, transaction);
  }
  const noSpareRoom = checkSpareRoom([task], fleet);
  if (noSpareRoom) return refuseOrWait(claimed, key, definition, noSpareRoom, transaction);
  const preview = previewOf(task, arrangement, fleet);
  return applyUnlessDryRun(claimed, preview, transaction, () => {
    transaction.createWorkload(
      key,
      claimed.id,
      definition,
      preview.status === 'placed' ? { endsAt: needs.endsAt } : {},
    );
    applyEvictions(arrangement, transaction);
    return applyPlacements(task, preview, waitFieldsOf(claimed, key, transaction), transaction);
  });
}

function book(claimed: Claimed<'boot'>, key: string, task: PlacedTask, transaction: Transaction): RequestOutcome {
  const { needs, placements } = task;
  if (!bookingFits(task, transaction.fleet)) return REJECTED;
  const noSpareRoom = checkSpareRoom([task], transaction.fleet);
  if (noSpareRoom) return { status: 'refused', reason: noSpareRoom };
  const tooLarge = checkSize('the booking', jsonBytes(placements));
  if (tooLarge) return { status: 'invalid', reason: tooLarge };
  const booked: ResultBody = { status: 'booked', ...timesOf(needs) };
  return applyUnlessDryRun(claimed, booked, transaction, () => {
    transaction.createWorkload(key, claimed.id, needs.definition, { endsAt: needs.endsAt });
    transaction.bookings += 1;
    transaction.put(bookingOf(task, key, transaction.time));
    return booked;
  });
}

/** A booking is answered now, so it never waits. */
function refuseOrWait(
  claimed: Claimed<'boot'>,
  key: string,
  definition: Definition,
  reason: Reason,
  transaction: Transaction,
): ResultBody {
  const { request, id } = claimed;
  if (!request.wait || request.startAt !== undefined || !WAITABLE_REASONS.includes(reason.code))
    return { status: 'refused', reason };
  const fields = waitFieldsOf(claimed, key, transaction);
  if (fields.until !== undefined && fields.until <= transaction.time) return timedOut(fields, reason);
  const waiting: ResultBody = { status: 'waiting', reason };
  return applyUnlessDryRun(claimed, waiting, transaction, () => {
    transaction.createWorkload(key, id, definition);
    transaction.put({ type: 'wait', ...fields, instances: initialInstanceNumbers(definition), reason });
    return waiting;
  });
}

/** A wait counts from when the log took the boot, as the caller's own timeout does. */
function waitFieldsOf(
  { request: { wait }, claim }: Claimed<'boot'>,
  workload: string,
  { time }: Transaction,
): WaitFields {
  const since = timeTaken(claim.source, time);
  const until = typeof wait === 'number' && wait > 0 ? since + Math.ceil(wait * 1000) : undefined;
  return { workload, whole: true, since, until };
}
