import { hash } from 'node:crypto';
import {
  type Command,
  canonicalJson,
  definitionOf,
  keyOf,
  labelOf,
  type ReasonCode,
  type Request,
  type ResultBody,
  refused,
  topicOf,
} from '@berth/api';
import type { ReceiptsEntity, StateStore } from '@berth/state';
import type { Transaction } from './transaction.ts';

const RETENTION_MS = 10 * 60 * 1000;
const MAX_RECEIPTS = 1_000_000;
/** Lengths in base64: 96 bits for the digest of the workload and id, and 48 for the digest of the content. */
const KEY_LENGTH = 16;
const CONTENT_LENGTH = 8;

/**
 * Idempotency keys: digests of the ids of recent requests and commands. The ledger stores them as `receipts`.
 */
export class Receipts {
  readonly #byKey = new Map<string, string>();
  /** Oldest first. */
  readonly #entities: Set<ReceiptsEntity>;
  readonly #tookOverAt: number;
  #unwritten: string[] = [];
  /** Going by this transaction's messages, those that the log took before this time have all been applied. */
  #readUpTo: number | undefined;

  constructor(state: StateStore, time: number) {
    const entities: ReceiptsEntity[] = [];
    for (const entity of state.entities.values()) if (entity.type === 'receipts') entities.push(entity);
    this.#entities = new Set(entities.sort((a, b) => a.sequence - b.sequence));
    this.#tookOverAt = time;
    for (const { receipts } of entities) for (const receipt of receipts) this.#index(receipt);
  }

  /**
   * Returns the result of `apply` for a message whose id is new or absent. A message that repeats an id changes nothing:
   * it gets the earlier refusal, or else `resultOfRepeat`, which is passed the number of workloads created by then.
   */
  applyOnce<Outcome extends ResultBody | { readonly status: 'rejected' }>(
    message: Request | Command,
    takenAt: number,
    transaction: Transaction,
    apply: () => Outcome,
    resultOfRepeat: (arrivals: number) => ResultBody,
  ): Outcome | ResultBody {
    // Commands are applied also while no scheduler runs, so they say nothing about the age of the unread requests.
    const unreadMs = topicOf(message) === 'commands' ? transaction.fleet.policy.maxRequestAgeSeconds * 1000 : 0;
    this.#readUpTo = Math.min(this.#readUpTo ?? takenAt, takenAt - unreadMs);
    if (message.id === undefined) return apply();
    const receipt = receiptOf(message);
    const key = receipt.slice(0, KEY_LENGTH);
    if (this.#byKey.has(key)) this.#expire(takenAt, transaction);
    const earlier = this.#byKey.get(key);
    if (earlier !== undefined) return repeatedResult(message, receipt, earlier, resultOfRepeat);
    const result: ResultBody | { readonly status: 'rejected' } = apply();
    if (result.status !== 'rejected' && result.status !== 'invalid' && !('dryRun' in message && message.dryRun))
      this.#add(receipt, (result.status === 'refused' && result.reason?.code) || transaction.arrivals);
    return result as Outcome;
  }

  /** `outcome` is the code of a refusal, or else the number of workloads created so far. */
  #add(receipt: string, outcome: ReasonCode | number): void {
    const entry = `${receipt}${typeof outcome === 'number' ? '@' : ' '}${outcome}`;
    this.#unwritten.push(entry);
    this.#index(entry);
  }

  /** Records the refusal of a request that was first answered `waiting`. */
  markRefused(workload: string, id: string, refusal: ReasonCode): void {
    const known = this.#byKey.get(digest([workload, id], KEY_LENGTH));
    if (known !== undefined) this.#add(known.slice(0, KEY_LENGTH + CONTENT_LENGTH), refusal);
  }

  /** Writes the receipts that were added during this transaction, and removes the old ones. */
  flush(transaction: Transaction): void {
    transaction.extendLimit();
    if (this.#readUpTo !== undefined) this.#expire(this.#readUpTo, transaction);
    this.#readUpTo = undefined;
    if (this.#unwritten.length === 0) return;
    const { sequence, time } = transaction;
    const stored: ReceiptsEntity = { type: 'receipts', sequence, time, receipts: this.#unwritten };
    this.#unwritten = [];
    this.#entities.add(stored);
    transaction.put(stored);
  }

  /**
   * Forgets the ids that were old at `time`, which is the log's, because a repeat may have lain in a backlog. Age counts
   * from the takeover at the earliest, because a caller may not have been able to send its repeat during an outage.
   */
  #expire(time: number, transaction: Transaction): void {
    for (const stored of this.#entities) {
      const isOld = Math.max(stored.time, this.#tookOverAt) + RETENTION_MS < time;
      if (transaction.isFull || (!isOld && this.#byKey.size - stored.receipts.length < MAX_RECEIPTS)) return;
      for (const receipt of stored.receipts) {
        const key = receipt.slice(0, KEY_LENGTH);
        if (this.#byKey.get(key) === receipt) this.#byKey.delete(key);
      }
      this.#entities.delete(stored);
      transaction.remove(stored);
    }
  }

  #index(receipt: string): void {
    this.#byKey.set(receipt.slice(0, KEY_LENGTH), receipt);
  }
}

/** An id is unique to what its message is about. Without that, as for a batch, it is unique to the tenant. */
function receiptOf(message: Request | Command): string {
  const { v: _, dryRun: __, ...content } = { dryRun: undefined, ...message };
  const label = labelOf(message);
  const subject = keyOf(label) ?? (label.tenant === undefined ? null : [label.tenant]);
  const key = topicOf(message) === 'commands' ? ['command', subject, message.id] : [subject, message.id];
  return digest(key, KEY_LENGTH) + digest(message.type === 'boot' ? definitionOf(message) : content, CONTENT_LENGTH);
}

function repeatedResult(
  message: Request | Command,
  receipt: string,
  earlier: string,
  resultOfRepeat: (arrivals: number) => ResultBody,
): ResultBody {
  const kind = topicOf(message) === 'commands' ? 'command' : 'request';
  if (!earlier.startsWith(receipt)) {
    const subject = keyOf(labelOf(message));
    const about = subject === null ? '' : ` about ${subject}`;
    return refused('conflict', `the id ${message.id} was already used for another ${kind}${about}; use a new id`);
  }
  const separator = earlier[receipt.length];
  const outcome = earlier.slice(receipt.length + 1);
  const result =
    separator === ' '
      ? refused(outcome as ReasonCode, `the ${kind} with this id was refused before; use a new id to try again`)
      : resultOfRepeat(separator === '@' ? Number(outcome) : Number.POSITIVE_INFINITY);
  return { ...result, repeat: true };
}

function digest(value: unknown, length: number): string {
  return hash('sha256', canonicalJson(value), 'base64').slice(0, length);
}
