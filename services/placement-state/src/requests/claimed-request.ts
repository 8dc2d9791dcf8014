import { labelOf, type Position, type Request, type RequestOf, type ResultBody } from '@berth/api';
import type { RequestClaim } from '@berth/state';
import type { Transaction } from '../transaction/transaction.ts';

/** A valid request, together with the scheduler's claim for it. */
export interface ClaimedRequest<Kind extends Request = Request> {
  readonly request: Kind;
  readonly claim: RequestClaim;
  readonly position: Position;
  /** The caller's id, or else the request's position. */
  readonly id: string;
}

/** The claim no longer holds: the state has changed since its scheduler decided. */
export const REJECTED = { status: 'rejected' } as const;
export type RequestOutcome = ResultBody | typeof REJECTED;

export type Claimed<Type extends Request['type']> = ClaimedRequest<RequestOf<Type>>;

/** Makes the change and returns its result, unless this is a dry run or the result would be too large to send. */
export function applyUnlessDryRun(
  { request, position }: ClaimedRequest,
  preview: ResultBody,
  transaction: Transaction,
  change: () => ResultBody,
): ResultBody {
  const reason = transaction.checkResultSize(labelOf(request), position, preview);
  if (reason) return { status: 'invalid', reason };
  return request.dryRun ? preview : change();
}

/** Passes on the scheduler's refusal. Any other claim that reaches this point no longer holds. */
export function refusalOrRejected({ claim }: ClaimedRequest): RequestOutcome {
  return claim.type === 'refusal' ? { status: 'refused', reason: claim.reason } : REJECTED;
}
