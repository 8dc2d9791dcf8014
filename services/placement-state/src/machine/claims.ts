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
  type Request,
} from '@berth/contracts';
import { isSettled, withSettled } from '@berth/ledger';
import { Receipts } from './receipts.ts';
import { boot } from './requests/boot.ts';
import type { Case } from './requests/case.ts';
import { release } from './requests/release.ts';
import { repeat } from './requests/repeat.ts';
import type { Transaction } from './transaction.ts';

/**
 * Judges one record of `claims`. Either its request is settled, and answered, here and never again; or the record
 * is passed over without a trace, which tells its scheduler to decide again.
 */
export function settleClaim(claim: ClaimRecord, receipts: Receipts, transaction: Transaction): void {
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
export function settleUnjudged(claim: ClaimRecord, reason: Reason, transaction: Transaction): void {
  settleOnce(claim, transaction, (position) => rejectRequest(claim, reason, position, transaction));
}

function settleOnce(
  { source }: ClaimRecord,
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
function answer(matter: Case<Request>, receipts: Receipts, transaction: Transaction): Outcome | undefined {
  const { request } = matter;
  const receipt = Receipts.receiptOf(request);
  const recollection = receipt === undefined ? undefined : receipts.recall(receipt);
  if (recollection) return repeat(request, recollection, transaction.fleet);
  const outcome =
    request.type === 'boot' ? boot({ ...matter, request }, transaction) : release(request, transaction);
  if (receipt !== undefined && outcome && outcome.status !== 'invalid' && !request.dryRun) {
    receipts.remember(receipt, outcome.status === 'refused' ? outcome.reason?.code : undefined);
  }
  return outcome;
}

function rejectRequest(
  claim: ClaimRecord,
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
