import {
  labelOf,
  type Outcome,
  type Position,
  type Request,
  type RequestClaim,
  type RequestOf,
} from '@berth/contracts';
import type { Transaction } from '../transaction.ts';

/** A valid request, and what a scheduler made of it. */
export interface ClaimedRequest<Kind extends Request = Request> {
  readonly request: Kind;
  readonly claim: RequestClaim;
  readonly position: Position;
  /** The caller's id, or else the position. */
  readonly id: string;
}

export type Claimed<Type extends Request['type']> = ClaimedRequest<RequestOf<Type>>;

/** Makes the change and gives its answer, unless this is a dry run or the answer would be too large to send. */
export function enact(
  { request, position }: ClaimedRequest,
  preview: Outcome,
  transaction: Transaction,
  change: () => Outcome,
): Outcome {
  const reason = transaction.oversized(labelOf(request), position, preview);
  if (reason) return { status: 'invalid', reason };
  return request.dryRun ? preview : change();
}

/** The scheduler's refusal. For any other record, undefined: its decision no longer holds. */
export function refusalIn({ claim }: ClaimedRequest): Outcome | undefined {
  return claim.type === 'refusal' ? { status: 'refused', reason: claim.reason } : undefined;
}
