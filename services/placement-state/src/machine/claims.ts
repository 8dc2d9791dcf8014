import {
  applied,
  type ClaimRecord,
  excerptOf,
  formatPosition,
  labelOf,
  type Outcome,
  overnested,
  type Position,
  parseMessage,
  type Reason,
  type RequestClaim,
  type RequestOf,
  takesRoom,
} from '@berth/contracts';
import { canOpen, isSettled, openBatch, withOpened, withSettled } from '@berth/ledger';
import { reasonForPlugin, unlessPluginFails } from '@berth/plugins';
import { runErrand } from './errands.ts';
import type { Mistakes } from './mistakes.ts';
import { Receipts } from './receipts.ts';
import type { ClaimedRequest } from './requests/claimed.ts';
import { repeat } from './requests/repeat.ts';
import { serveRequest } from './requests/requests.ts';
import type { Transaction } from './transaction.ts';

/** What judging needs to remember besides the books. */
export interface Memory {
  readonly receipts: Receipts;
  readonly mistakes: Mistakes;
}

/** Judges one record of `claims`. One that no longer holds is passed over, which tells its scheduler to decide again. */
export function judgeClaim(
  claim: ClaimRecord,
  offset: number,
  memory: Memory,
  transaction: Transaction,
): void {
  const { claimsIssued } = transaction;
  if (!memory.mistakes.undermine(claim)) {
    if ('source' in claim) settleClaim(claim, memory.receipts, transaction);
    else unlessPluginFails(() => runErrand(claim, transaction));
  }
  if (takesRoom(claim) && transaction.claimsIssued === claimsIssued) memory.mistakes.note(claim, offset);
}

/** Either the request is settled, and answered, here and never again; or nothing happens. */
function settleClaim(claim: RequestClaim, receipts: Receipts, transaction: Transaction): void {
  settleOnce(claim, transaction, (position) => {
    if (claim.type === 'invalid') return rejectRequest(claim, claim.reason, position, transaction);
    const parsed = parseMessage('requests', claim.request);
    if (!parsed.ok) return rejectRequest(claim, parsed.reason, position, transaction);
    const request = parsed.message;
    if (request.type === 'batch' && !canOpen(transaction.books.window(position.partition), claim.source))
      return false;
    const outcome = answer(
      { request, claim, position, id: request.id ?? formatPosition(position) },
      receipts,
      transaction,
    );
    if (!outcome) return false;
    if (request.type === 'batch' && outcome.status === 'applied' && request.boots.length > 0)
      return open(request, outcome, position, transaction);
    if (outcome.status === 'invalid' && outcome.reason)
      return rejectRequest(claim, outcome.reason, position, transaction);
    transaction.answer(labelOf(request), position, request.dryRun ? { ...outcome, dryRun: true } : outcome);
    return true;
  });
}

/** Settles the claim's request as invalid. */
export function settleUnjudged(claim: RequestClaim, reason: Reason, transaction: Transaction): void {
  settleOnce(claim, transaction, (position) => rejectRequest(claim, reason, position, transaction));
}

function settleOnce(
  { source }: RequestClaim,
  transaction: Transaction,
  settle: (position: Position) => boolean,
): void {
  const { partition, offset, index } = source;
  const window = transaction.books.window(partition);
  const batch = openBatch(window, offset);
  if (isSettled(window, offset, index) || (batch && index === undefined)) return;
  const next = withSettled(window, source);
  if (!next || !settle({ topic: 'requests', partition, offset, index })) return;
  transaction.put(next);
  if (batch && isSettled(next, offset)) {
    const { id, dryRun, repeat } = batch;
    transaction.answer({ id }, { topic: 'requests', partition, offset }, { ...applied(), dryRun, repeat });
  }
}

/** A batch stays unsettled, and unanswered, until its last boot is settled. */
function open(
  { id, dryRun, boots }: RequestOf<'batch'>,
  { repeat }: Outcome,
  { partition, offset }: Position,
  transaction: Transaction,
): false {
  const batch = {
    offset,
    boots: boots.length,
    floor: 0,
    settled: [],
    id,
    dryRun: dryRun || undefined,
    repeat,
  };
  transaction.put(withOpened(transaction.books.window(partition), batch));
  return false;
}

/** Undefined when the scheduler's decision no longer holds. */
function answer(claimed: ClaimedRequest, receipts: Receipts, transaction: Transaction): Outcome | undefined {
  const { request } = claimed;
  const receipt = Receipts.receiptOf(request);
  const recollection = receipt === undefined ? undefined : receipts.recall(receipt);
  if (recollection) return repeat(request, recollection, transaction.fleet);
  const outcome = serve(claimed, transaction);
  if (receipt !== undefined && outcome && outcome.status !== 'invalid' && !request.dryRun) {
    receipts.remember(receipt, outcome.status === 'refused' ? outcome.reason?.code : undefined);
  }
  return outcome;
}

/** A request is judged before anything is changed for it, so a plugin that fails leaves the books whole. */
function serve(claimed: ClaimedRequest, transaction: Transaction): Outcome | undefined {
  try {
    return serveRequest(claimed, transaction);
  } catch (error) {
    return { status: 'refused', reason: reasonForPlugin(error) };
  }
}

function rejectRequest(
  claim: RequestClaim,
  reason: Reason,
  position: Position,
  transaction: Transaction,
): true {
  const label = labelOf(claim);
  if (claim.type === 'invalid') {
    transaction.reject(
      label,
      position,
      reason,
      claim.key === null ? null : Buffer.from(claim.key, 'base64'),
      claim.record,
    );
  } else {
    const key = claim.workload === undefined ? null : Buffer.from(claim.workload);
    const text = overnested(claim.request) ? null : Buffer.from(JSON.stringify(claim.request ?? null));
    transaction.reject(label, position, reason, key, excerptOf(text));
  }
  return true;
}
