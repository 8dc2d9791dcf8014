// A claim is a record on the `claims` topic, which carries any decision of a scheduler. Two stored names reuse the
// word: the record type `claim` proposes placements, and a field `claim` holds a claim id such as c17, which
// placement-state issues for one stay of an instance on a host.
import {
  balanceSchema,
  checkSize,
  decodeJson,
  describeIssues,
  isName,
  isObject,
  jsonBytes,
  LIMITS,
  labelOf,
  loadSchema,
  type Parsed,
  REASON_BYTES,
  RECORD_BYTES,
  type Reason,
  reasonSchema,
} from '@berth/api';
import { allocations, amount, compileLazily, envelope, list, name, object } from '@berth/api/fields';
import { z } from 'zod';
import { TENANT_SEPARATOR } from './keys.ts';

/** The most hosts that a reservation lists as already tried. */
export const MAX_TRIED_HOSTS = 1000;
const TRUNCATED_MESSAGE_LENGTH = 2000;

/**
 * The request that a claim settles: the record at `offset`. The claim also settles the offsets from `from` up to that
 * one, which hold no record, so that a partition's floor can move past transaction markers and expired records. With an
 * `index`, the request is that boot of the batch at `offset`.
 */
const source = object({
  partition: amount,
  from: amount,
  offset: amount,
  index: amount.optional(),
  /** When the log took the record, and when it was sent by its sender's clock. */
  time: z.number().optional(),
  sentAt: z.number().optional(),
}).refine(({ from, offset }) => from <= offset, 'from is past offset');
export type RequestSource = z.output<typeof source>;

export const proposalSchema = object({
  instance: amount,
  host: name,
  allocations,
  /**
   * The provider of each class of `resources`, by name, and then of each unit of each part. The default is the host.
   */
  suppliers: list(name).optional(),
});
/** The placement that a scheduler proposes for one instance. placement-state has yet to check it. */
export type Proposal = z.output<typeof proposalSchema>;

const workload = z
  .string()
  .refine(
    (key) => key.split(TENANT_SEPARATOR, 3).every((part, at) => at < 2 && isName(part)),
    "must be a workload's key",
  );

/** An instance as a scheduler saw it. Claim ids are never reused, so a late claim can't affect a newer instance. */
const instanceRef = { workload, instance: amount, claim: name };
const instanceRefSchema = object(instanceRef);
export type InstanceRef = z.output<typeof instanceRefSchema>;

const planMove = object({ ...instanceRef, to: proposalSchema, load: loadSchema.optional() });
/** One move of a rebalance's plan. A move for load has the `load` that it is expected to add to its destination. */
export type PlanMove = z.output<typeof planMove>;
const planFields = { moves: list(planMove, LIMITS.moves), before: balanceSchema, after: balanceSchema };

const placements = list(z.compile(proposalSchema), LIMITS.count);
const evicts = list(instanceRefSchema).optional();

/** A wait, or with `claim` an instance that moves, and where it goes. */
const companionSchema = object({ workload, instance: amount, claim: name.optional(), placements });
export type Companion = z.output<typeof companionSchema>;
/** `with` lists the other members of hard affinity groups that the claim places too, all or none. */
const arrangementFields = { with: list(companionSchema, LIMITS.count).optional(), evicts };

const claimFields = {
  ...envelope,
  /** The scheduler that wrote the claim. It picks a new random id whenever its partitions change. */
  by: name.optional(),
  /** The claim is rejected if one of that scheduler's claims from this offset on failed to take its capacity. */
  restsOn: amount.optional(),
};
const requestClaimFields = { ...claimFields, workload: name.optional(), source };
const validRequestFields = { ...requestClaimFields, request: z.unknown() };
/** A wait is identified by its workload and its first instance number. */
const waitClaimFields = { ...claimFields, workload, instance: amount };

const claimRecord = z.discriminatedUnion('type', [
  // Places new instances, or gives the destinations of a move or a resize.
  object({ type: z.literal('claim'), ...validRequestFields, placements, ...arrangementFields }),
  object({ type: z.literal('refusal'), ...validRequestFields, reason: reasonSchema }),
  // The moves of a rebalance, in order. `cut` means that the search stopped at its limit.
  object({
    type: z.literal('plan'),
    ...validRequestFields,
    ...planFields,
    cut: z.boolean().optional(),
  }),
  // A pass-through request: it needs no search, like a release or a boot of a workload that already exists.
  object({ type: z.literal('referral'), ...validRequestFields }),
  object({
    type: z.literal('invalid'),
    ...requestClaimFields,
    reason: reasonSchema,
    /** The request's key, in base64 because a key may be any bytes. */
    key: z.base64().nullable(),
    record: z.string().nullable(),
  }),

  // The remaining types are background claims, which settle no request. A `landing` places waiting instances.
  object({ type: z.literal('landing'), ...waitClaimFields, placements, ...arrangementFields }),
  // Reserves capacity for a wait, or for a move that can't start yet. Without placements, it cancels the reservation.
  object({
    type: z.literal('reservation'),
    ...waitClaimFields,
    placements,
    blockers: amount,
    tried: list(name, MAX_TRIED_HOSTS).optional(),
    expectedStart: amount.optional(),
  }),
  object({ type: z.literal('relocation'), ...claimFields, ...instanceRef, to: proposalSchema, ...arrangementFields }),
  object({ type: z.literal('shedding'), ...claimFields, ...instanceRef }),
  // The plan of a rebalance that the cell starts by itself, in the name of its first move's instance.
  object({ type: z.literal('rebalancing'), ...claimFields, ...instanceRef, ...planFields }),
  // Starts a move of a stored rebalance or, without `to`, skips it.
  object({
    type: z.literal('step'),
    ...claimFields,
    ...instanceRef,
    rebalance: amount,
    step: amount,
    to: proposalSchema.optional(),
  }),
  // Records why no host can take an instance that is waiting or must leave its host.
  object({ type: z.literal('obstacle'), ...waitClaimFields, reason: reasonSchema }),
]);

/** A record on the `claims` topic: any decision of a scheduler, for placement-state to check and apply. */
export type ClaimRecord = z.output<typeof claimRecord>;
export type ClaimOf<Type extends ClaimRecord['type']> = Extract<ClaimRecord, { type: Type }>;
/** A scheduler's decision on one request. */
export type RequestClaim = Extract<ClaimRecord, { source: RequestSource }>;
/** A decision that no request asked for, about a waiting instance or one that must leave its host. */
export type BackgroundClaim = Exclude<ClaimRecord, RequestClaim>;

/** Whether the claim's scheduler assumes that it has taken capacity, until the outcome is known. */
export function takesCapacity(claim: ClaimRecord): boolean {
  if (claim.type === 'claim' || (claim.type === 'plan' && claim.moves.length > 0))
    return !(isObject(claim.request) && claim.request.dryRun);
  if (claim.type === 'reservation') return claim.placements.length > 0;
  if (claim.type === 'step') return claim.to !== undefined;
  return claim.type === 'landing' || claim.type === 'relocation' || claim.type === 'rebalancing';
}

const compiled = compileLazily(claimRecord);

export function decodeClaim(value: Buffer | null): Parsed<ClaimRecord> {
  const bytes = value?.length ?? 0;
  const reason = checkSize('the claim', bytes, RECORD_BYTES);
  if (reason) return { ok: false, reason, label: {} };
  const decoded = decodeJson(value);
  if (!decoded.ok) return decoded;
  const parsed = compiled().safeParse(decoded.message);
  if (!parsed.success) return { ok: false, reason: describeIssues(parsed.error), label: labelOf(decoded.message) };
  const claim = parsed.data;
  if (bytes > REASON_BYTES && 'reason' in claim) claim.reason = truncateReason(claim.reason);
  return { ok: true, message: claim };
}

function truncateReason(reason: Reason): Reason {
  if (jsonBytes(reason) <= REASON_BYTES) return reason;
  return { code: reason.code, message: `${reason.message.slice(0, TRUNCATED_MESSAGE_LENGTH)}…` };
}
