import { DEAD_LETTER_BYTES, excerptOf, formatPosition, labelOf, type Reason, stringifyJson } from '@berth/api';
import {
  type Arrangement,
  type BackgroundClaim,
  type ClaimOf,
  type ClaimRecord,
  type Consumer,
  type Fleet,
  type InstanceEntity,
  type InstanceRef,
  instanceNumbersIn,
  moverOf,
  type PlacedTask,
  type RequestClaim,
  type TentativeChanges,
} from '@berth/state';
import type { PendingRequest } from '../queue/pending-request.ts';

/** A claim to send, and the effect that this scheduler assumes it has until its outcome is known. */
export interface Decision<Claim = RequestClaim> {
  readonly claim: Claim;
  readonly tentative?: TentativeChanges;
  /** The priority of the workload that the claim takes capacity for. Undefined if it takes none. */
  readonly priority?: number;
}

export interface BackgroundDecision extends Decision<BackgroundClaim> {
  /** Its `evictionCeilingOf`, if it evicts. */
  readonly ceiling?: number;
  /** The wait or the instance that the claim names, and then those that go with it. */
  readonly subjects: readonly [Consumer, ...Consumer[]];
}

export function instanceRefOf({ workload, instance, claim }: InstanceEntity): InstanceRef {
  return { workload, instance, claim };
}

/** The fields of a claim for an arrangement. The tasks besides `own` go in its `with`. */
export function arrangementFieldsOf(
  { tasks, victims }: Arrangement,
  own: readonly PlacedTask[],
): Pick<ClaimOf<'claim'>, 'placements' | 'with' | 'evicts'> {
  const companions = (tasks.length === own.length ? [] : tasks.filter((task) => !own.includes(task))).map((task) => ({
    workload: task.consumer?.workload ?? '',
    instance: task.instances[0] ?? 0,
    claim: moverOf(task)?.claim,
    placements: [...task.placements],
  }));
  return {
    placements: own.flatMap(({ placements }) => placements),
    with: companions.length > 0 ? companions : undefined,
    evicts: victims.length > 0 ? victims.map(instanceRefOf) : undefined,
  };
}

export function backgroundHeader(
  consumer: Consumer,
  fleet: Fleet,
): Pick<ClaimOf<'obstacle'>, 'v' | 'id' | 'workload' | 'instance'> {
  const { workload } = consumer;
  return { v: 1, id: fleet.workload(workload)?.entity.id, workload, instance: instanceNumbersIn(consumer)[0] ?? 0 };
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

/** A request goes into its claim as the text that its sender wrote, which is cheaper than writing it again. */
export function encodeClaim(claim: ClaimRecord, pending: PendingRequest | undefined): string {
  // The record of a boot in a batch lacks the fields that it takes from the batch.
  if (!pending || !('request' in claim) || pending.source.index !== undefined) return stringifyJson(claim);
  // Trimming also drops a byte order mark.
  const request = String(pending.record.value).trim();
  return `${stringifyJson({ ...claim, request: undefined }).slice(0, -1)},"request":${request}}`;
}
