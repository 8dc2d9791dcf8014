// placement-state's side of the claim protocol: check a claim, then settle its request or reject the claim. The
// scheduler's side has the same file name, and docs/internals/architecture.md draws both.
//
// A rejected claim writes nothing. Its scheduler sees that the commit has passed the claim's offset while the request
// is still unsettled, and decides again. That differs from a refused request, whose caller gets a final result.

import {
  applied,
  checkJsonValue,
  excerptOf,
  formatPosition,
  labelOf,
  type MessageLabel,
  type Position,
  parseMessage,
  type Reason,
  type Request,
  type ResultBody,
  stringifyJson,
} from '@berth/api';
import { reasonForPluginError, unlessPluginFails } from '@berth/engine';
import {
  type ClaimRecord,
  canOpenBatch,
  findOpenBatch,
  isSettled,
  needsClaim,
  type OpenBatch,
  type RequestClaim,
  takesCapacity,
  timeTaken,
  withOpenBatch,
  withSettled,
} from '@berth/state';
import { applyRequest, resultOfRepeat } from '../requests/apply-request.ts';
import type { ClaimedRequest, RequestOutcome } from '../requests/claimed-request.ts';
import { OrderWarnings } from '../requests/order-warnings.ts';
import type { Receipts } from '../transaction/receipts.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { applyBackgroundClaim } from './background-claims.ts';

type CheckOutcome =
  /** The request took effect or was refused. It is settled and gets its result. */
  | { readonly type: 'answered'; readonly request: Request; readonly result: ResultBody }
  /** The request is settled with an `invalid` result and a dead letter. */
  | { readonly type: 'invalid'; readonly reason: Reason }
  /** The request is a batch. It stays unsettled until its last boot is settled. */
  | { readonly type: 'batch-opened'; readonly batch: OpenBatch }
  /** The claim no longer holds. Nothing changes, and the request stays unsettled. */
  | { readonly type: 'rejected' };

const MAX_TRACKED_SCHEDULERS = 1000;

export class ClaimChecker {
  readonly #receipts: Receipts;
  readonly #orderWarnings = new OrderWarnings();
  /** By scheduler, the offset of its last claim that was meant to take capacity and took none. */
  readonly #lastRejected = new Map<string | undefined, number>();
  /** Claims before this offset were not tracked, so any of them may have been rejected. */
  #trackedFrom: number;

  constructor(receipts: Receipts, firstOffset: number) {
    this.#receipts = receipts;
    this.#trackedFrom = firstOffset;
  }

  /** Checks one record of `claims` against the current state, and applies it if it holds. */
  process(claim: ClaimRecord, offset: number, transaction: Transaction): void {
    const { claimsIssued, bookings } = transaction;
    let hasHeld = false;
    if (!this.#restsOnRejectedClaim(claim)) {
      if ('source' in claim) settle(claim, transaction, (position) => this.#check(claim, position, transaction));
      else hasHeld = unlessPluginFails(() => applyBackgroundClaim(claim, transaction)) === true;
    }
    const tookNothing = !hasHeld && transaction.claimsIssued === claimsIssued && transaction.bookings === bookings;
    if (takesCapacity(claim) && tookNothing) this.#trackRejected(claim, offset);
  }

  #check(claim: RequestClaim, position: Position, transaction: Transaction): CheckOutcome {
    if (claim.type === 'invalid') return { type: 'invalid', reason: claim.reason };
    const parsed = parseMessage('requests', claim.request);
    if (!parsed.ok) return { type: 'invalid', reason: parsed.reason };
    const request = parsed.message;
    if (request.type === 'batch' && !canOpenBatch(transaction.settledOffsets(position.partition), claim.source))
      return { type: 'rejected' };
    const id = request.id ?? formatPosition(position);
    const result = this.#applyOnce({ request, claim, position, id }, transaction);
    if (result.status === 'rejected') return { type: 'rejected' };
    if (result.status === 'invalid' && result.reason) return { type: 'invalid', reason: result.reason };
    if (request.type !== 'batch' || result.status !== 'applied' || request.boots.length === 0)
      return { type: 'answered', request, result: this.#orderWarnings.addTo(result, request, claim.source) };
    const progress = { offset: position.offset, boots: request.boots.length, floor: 0, settled: [] };
    return {
      type: 'batch-opened',
      batch: { ...progress, id: request.id, dryRun: request.dryRun || undefined, repeat: result.repeat },
    };
  }

  /** Applies the request, unless its caller has used the same id before. */
  #applyOnce(claimed: ClaimedRequest, transaction: Transaction): RequestOutcome {
    const { request } = claimed;
    const apply = (): RequestOutcome => {
      try {
        return applyRequest(claimed, transaction);
      } catch (error) {
        // Plugins run only in the checks, which come before any change, so the state is intact.
        return { status: 'refused', reason: reasonForPluginError(error) };
      }
    };
    return this.#receipts.applyOnce(
      request,
      timeTaken(claimed.claim.source, transaction.time),
      transaction,
      apply,
      (arrivals) => resultOfRepeat(request, arrivals, transaction.fleet),
    );
  }

  /**
   * A refusal or an eviction is wrong if its scheduler assumed that a claim took capacity, and that claim took none.
   */
  #restsOnRejectedClaim({ by, restsOn }: ClaimRecord): boolean {
    return restsOn !== undefined && (restsOn < this.#trackedFrom || restsOn <= (this.#lastRejected.get(by) ?? -1));
  }

  #trackRejected({ by }: ClaimRecord, offset: number): void {
    if (this.#lastRejected.size >= MAX_TRACKED_SCHEDULERS) {
      this.#lastRejected.clear();
      this.#trackedFrom = offset;
    }
    this.#lastRejected.set(by, offset);
  }
}

/** Settles the claim's request as invalid, without checking the claim. */
export function settleAsInvalid(claim: RequestClaim, reason: Reason, transaction: Transaction): void {
  settle(claim, transaction, () => ({ type: 'invalid', reason }));
}

/** The result and the settled offset are written together, so a request takes effect and is answered exactly once. */
function settle(claim: RequestClaim, transaction: Transaction, check: (position: Position) => CheckOutcome): void {
  const { partition, offset, index } = claim.source;
  const window = transaction.settledOffsets(partition);
  const settled = needsClaim(window, claim.source) ? withSettled(window, claim.source) : undefined;
  if (!settled) return;
  const position: Position = { topic: 'requests', partition, offset, index };
  const outcome = check(position);
  switch (outcome.type) {
    case 'rejected':
      return;
    case 'batch-opened':
      transaction.setSettledOffsets(withOpenBatch(window, outcome.batch));
      return;
    case 'invalid':
      transaction.deadLetter(labelOfInvalid(claim), position, outcome.reason, ...originalRecordOf(claim));
      break;
    case 'answered': {
      const { request, result } = outcome;
      transaction.answer(labelOf(request), position, request.dryRun ? { ...result, dryRun: true } : result);
    }
  }
  transaction.setSettledOffsets(settled);
  const batch = findOpenBatch(window, offset);
  if (batch && isSettled(settled, offset)) {
    const { id, dryRun, repeat } = batch;
    transaction.answer({ id }, { topic: 'requests', partition, offset }, { ...applied(), dryRun, repeat });
  }
}

/** A claim's own `by` is its scheduler. */
function labelOfInvalid(claim: RequestClaim): MessageLabel {
  const { tenant, by } = labelOf('request' in claim ? claim.request : undefined);
  return { id: claim.id, workload: claim.workload, tenant, by };
}

/** The request's key and the start of its value, for its dead letter. */
function originalRecordOf(claim: RequestClaim): [key: Buffer | null, excerpt: string | null] {
  if (claim.type === 'invalid') return [claim.key === null ? null : Buffer.from(claim.key, 'base64'), claim.record];
  const value = checkJsonValue(claim.request) ? null : Buffer.from(stringifyJson(claim.request ?? null));
  return [claim.workload === undefined ? null : Buffer.from(claim.workload), excerptOf(value)];
}
