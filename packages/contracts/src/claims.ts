import { z } from 'zod';
import { LIMITS } from './limits.ts';
import { decodeJson, labelOf, type Parsed } from './messages.ts';
import { reasonSchema } from './results.ts';
import { allocations, amount, describeIssues, envelope, name, object } from './values.ts';

/**
 * Which request a claim settles: the record at `offset`. It also covers the offsets between `from` and that one,
 * which hold no record, so that a partition's floor can move past transaction markers and expired records.
 */
const source = object({ partition: amount, from: amount, offset: amount }).refine(
  ({ from, offset }) => from <= offset,
  'from is past offset',
);
export type Source = z.output<typeof source>;

const proposal = object({
  instance: amount,
  host: name,
  allocations,
  /** The provider of each class of `resources`, in order of name, then of each unit of each part. Absent: the host. */
  suppliers: z.array(name).optional(),
});
/** A placement that has yet to be judged. */
export type Proposal = z.output<typeof proposal>;

const settling = { ...envelope, workload: name.optional(), source };
const aboutRequest = { ...settling, request: z.unknown() };

const claimRecord = z.discriminatedUnion('type', [
  object({ type: z.literal('claim'), ...aboutRequest, placements: z.array(proposal).max(LIMITS.count) }),
  object({ type: z.literal('refusal'), ...aboutRequest, reason: reasonSchema }),
  // The request needs no placing: it is a release, or a boot of a workload that exists.
  object({ type: z.literal('referral'), ...aboutRequest }),
  object({
    type: z.literal('invalid'),
    ...settling,
    reason: reasonSchema,
    /** In base64, as a key may be any bytes. */
    key: z.base64().nullable(),
    record: z.string().nullable(),
  }),
]);

/** A record on `claims`: what a scheduler made of one request. */
export type ClaimRecord = z.output<typeof claimRecord>;

export function decodeClaim(value: Buffer | null): Parsed<ClaimRecord> {
  const decoded = decodeJson(value);
  if (!decoded.ok) return decoded;
  const parsed = claimRecord.safeParse(decoded.message);
  if (parsed.success) return { ok: true, message: parsed.data };
  return { ok: false, reason: describeIssues(parsed.error), label: labelOf(decoded.message) };
}
