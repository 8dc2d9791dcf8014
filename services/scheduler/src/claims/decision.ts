import { DEAD_LETTER_BYTES, excerptOf, formatPosition, labelOf, type Reason } from '@berth/api';
import type { PlacementsAndVictims } from '@berth/engine';
import type {
  BackgroundClaim,
  InstanceEntity,
  InstanceRef,
  Needs,
  Proposal,
  RequestClaim,
  TentativeChanges,
  WaitEntity,
} from '@berth/state';
import type { PendingRequest } from '../queue/pending-request.ts';

/** A claim to send, and the effect that this scheduler assumes it has until its outcome is known. */
export interface Decision<Claim = RequestClaim> {
  readonly claim: Claim;
  readonly tentative?: TentativeChanges;
  /** The priority of the workload that the claim takes capacity for. Undefined if it takes none. */
  readonly priority?: number;
}

/** What a background claim is about: instances that wait for a host, or an instance that must leave its host. */
export type ClaimSubject = WaitEntity | InstanceEntity;

export interface BackgroundDecision extends Decision<BackgroundClaim> {
  readonly subject: ClaimSubject;
}

export function instanceRefOf({ workload, instance, claim }: InstanceEntity): InstanceRef {
  return { workload, instance, claim };
}

/** Applies the engine's placements and evictions tentatively, and returns them as the fields of a claim. */
export function assumePlacements(
  { placements, victims }: PlacementsAndVictims,
  instanceNumbers: readonly number[],
  needs: Needs,
  tentative: TentativeChanges,
): { placements: Proposal[]; evicts: InstanceRef[] | undefined } {
  tentative.remove(victims);
  for (const placement of placements) tentative.add(placement, needs.memberships);
  return {
    placements: placements.map((placement, index) => ({
      ...placement,
      instance: instanceNumbers[index] ?? index,
    })),
    evicts: victims.length > 0 ? victims.map(instanceRefOf) : undefined,
  };
}

/** Asks placement-state to answer the request `invalid` and to write its dead letter. */
export function invalidDecision(pending: PendingRequest, reason: Reason): Decision {
  const { key, value } = pending.record;
  const keyText = key?.toString('base64', 0, DEAD_LETTER_BYTES) ?? null;
  return {
    claim: { type: 'invalid', ...claimHeader(pending), reason, key: keyText, record: excerptOf(value) },
  };
}

export function claimHeader({
  parsed,
  source,
}: PendingRequest): Pick<RequestClaim, 'v' | 'id' | 'workload' | 'source'> {
  const { id, workload } = parsed.ok ? labelOf(parsed.message) : parsed.label;
  return { v: 1, id: id ?? formatPosition({ topic: 'requests', ...source }), workload, source };
}
