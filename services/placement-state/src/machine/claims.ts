import {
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
  takesRoom,
} from '@berth/contracts';
import { isSettled, withSettled } from '@berth/ledger';
import { runErrand } from './errands.ts';
import type { Mistakes } from './mistakes.ts';
import { Receipts } from './receipts.ts';
import type { Case } from './requests/case.ts';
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
    else runErrand(claim, transaction);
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
    const outcome = answer(
      { request, claim, position, id: request.id ?? formatPosition(position) },
      receipts,
      transaction,
    );
    if (!outcome) return false;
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
  const window = transaction.books.window(source.partition);
  if (isSettled(window, source.offset)) return;
  const next = withSettled(window, source);
  if (next && settle({ topic: 'requests', partition: source.partition, offset: source.offset }))
    transaction.put(next);
}

/** Undefined when the scheduler's decision no longer holds. */
function answer(matter: Case, receipts: Receipts, transaction: Transaction): Outcome | undefined {
  const { request } = matter;
  const receipt = Receipts.receiptOf(request);
  const recollection = receipt === undefined ? undefined : receipts.recall(receipt);
  if (recollection) return repeat(request, recollection, transaction.fleet);
  const outcome = serveRequest(matter, transaction);
  if (receipt !== undefined && outcome && outcome.status !== 'invalid' && !request.dryRun) {
    receipts.remember(receipt, outcome.status === 'refused' ? outcome.reason?.code : undefined);
  }
  return outcome;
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
