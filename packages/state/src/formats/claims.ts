import {
  balanceSchema,
  checkSize,
  decodeJson,
  describeIssues,
  isObject,
  jsonBytes,
  LIMITS,
  labelOf,
  type Parsed,
  REASON_BYTES,
  RECORD_BYTES,
  type Reason,
  reasonSchema,
} from '@berth/api';
import { allocations, amount, envelope, list, name, object } from '@berth/api/fields';
import { z } from 'zod';

/** How many hosts a reservation remembers having held in vain. */
export const MAX_TRIED_HOSTS = 1000;
const TRUNCATED_MESSAGE_LENGTH = 2000;

/**
 * Which request a claim settles: the record at `offset`. It also covers the offsets between `from` and that one,
 * which hold no record, so that a partition's floor can move past transaction markers and expired records.
 * With an `index`, it is that boot of the batch there.
 */
const source = object({ partition: amount, from: amount, offset: amount, index: amount.optional() }).refine(
  ({ from, offset }) => from <= offset,
  'from is past offset',
);
export type RequestSource = z.output<typeof source>;

export const proposalSchema = object({
  instance: amount,
  host: name,
  allocations,
  /** The provider of each class of `resources`, in order of name, then of each unit of each part. Absent: the host. */
  suppliers: list(name).optional(),
});
/** A placement that has yet to be judged. */
export type Proposal = z.output<typeof proposalSchema>;

/** An instance as a scheduler saw it. Claim ids are never used again, so a late record can't hit its successor. */
const instanceRef = { workload: name, instance: amount, claim: name };
const instanceRefSchema = object(instanceRef);
export type InstanceRef = z.output<typeof instanceRefSchema>;

const placements = list(z.compile(proposalSchema), LIMITS.count);
const evicts = list(instanceRefSchema).optional();

const claimFields = {
  ...envelope,
  /** The scheduler, under a name that it takes anew at each start. */
  by: name.optional(),
  /** The record holds only if each of that scheduler's claims from this offset on came about. */
  restsOn: amount.optional(),
};
const requestClaimFields = { ...claimFields, workload: name.optional(), source };
const validRequestFields = { ...requestClaimFields, request: z.unknown() };
/** A wait goes by its first instance. */
const waitClaimFields = { ...claimFields, workload: name, instance: amount };

const claimRecord = z.discriminatedUnion('type', [
  object({ type: z.literal('claim'), ...validRequestFields, placements, evicts }),
  object({ type: z.literal('refusal'), ...validRequestFields, reason: reasonSchema }),
  // A rebalance. `cut` says that the search for it reached its bound.
  object({
    type: z.literal('plan'),
    ...validRequestFields,
    moves: list(object({ ...instanceRef, to: proposalSchema }), LIMITS.moves),
    before: balanceSchema,
    after: balanceSchema,
    cut: z.boolean().optional(),
  }),
  // The request needs no search: it is a release, say, or a boot of a workload that exists.
  object({ type: z.literal('referral'), ...validRequestFields }),
  object({
    type: z.literal('invalid'),
    ...requestClaimFields,
    reason: reasonSchema,
    /** In base64, as a key may be any bytes. */
    key: z.base64().nullable(),
    record: z.string().nullable(),
  }),

  // The rest follow from the state of the cell, and settle no request.
  object({ type: z.literal('landing'), ...waitClaimFields, placements, evicts }),
  // Without placements, it gives up the room that is held.
  object({
    type: z.literal('reservation'),
    ...waitClaimFields,
    placements,
    blockers: amount,
    tried: list(name, MAX_TRIED_HOSTS).optional(),
  }),
  object({ type: z.literal('relocation'), ...claimFields, ...instanceRef, to: proposalSchema }),
  object({ type: z.literal('shedding'), ...claimFields, ...instanceRef }),
  // Why an instance that waits, or should leave its host, has nowhere to go.
  object({ type: z.literal('obstacle'), ...waitClaimFields, reason: reasonSchema }),
]);

/** A record on `claims`. */
export type ClaimRecord = z.output<typeof claimRecord>;
export type ClaimOf<Type extends ClaimRecord['type']> = Extract<ClaimRecord, { type: Type }>;
/** What a scheduler made of one request. */
export type RequestClaim = Extract<ClaimRecord, { source: RequestSource }>;
/** What a scheduler does for a waiting instance, or one that should leave its host. */
export type BackgroundClaim = Exclude<ClaimRecord, RequestClaim>;

/** Whether the record's scheduler counts it as having taken room, until it hears the verdict. */
export function takesCapacity(claim: ClaimRecord): boolean {
  if (claim.type === 'claim' || (claim.type === 'plan' && claim.moves.length > 0))
    return !(isObject(claim.request) && claim.request.dryRun);
  return claim.type === 'landing' || claim.type === 'relocation';
}

let compiled: typeof claimRecord | undefined;

export function decodeClaim(value: Buffer | null): Parsed<ClaimRecord> {
  const bytes = value?.length ?? 0;
  const reason = checkSize('the claim', bytes, RECORD_BYTES);
  if (reason) return { ok: false, reason, label: {} };
  const decoded = decodeJson(value);
  if (!decoded.ok) return decoded;
  compiled ??= z.compile(claimRecord);
  const parsed = compiled.safeParse(decoded.message);
  if (!parsed.success)
    return { ok: false, reason: describeIssues(parsed.error), label: labelOf(decoded.message) };
  const claim = parsed.data;
  if (bytes > REASON_BYTES && 'reason' in claim) claim.reason = truncateReason(claim.reason);
  return { ok: true, message: claim };
}

function truncateReason(reason: Reason): Reason {
  if (jsonBytes(reason) <= REASON_BYTES) return reason;
  return { code: reason.code, message: `${reason.message.slice(0, TRUNCATED_MESSAGE_LENGTH)}…` };
}
