import type { ClaimRecord, Position } from '@berth/contracts';

/** A valid request, and what a scheduler made of it. */
export interface Case<Request> {
  readonly request: Request;
  readonly claim: ClaimRecord;
  readonly position: Position;
  /** The caller's id, or else the position. */
  readonly id: string;
}
