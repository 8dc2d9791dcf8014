import { hash } from 'node:crypto';
import {
  applied,
  type Command,
  canonicalJson,
  definitionOf,
  keyOf,
  labelOf,
  type MessageLabel,
  type ReasonCode,
  type Request,
  type ResultBody,
  refused,
  topicOf,
} from '@berth/api';
import type { Steps } from '@berth/base';
import {
  RECEIPT_KEY_LENGTH as KEY_LENGTH,
  type ReceiptsEntity,
  type StateStore,
  type WorkloadEntity,
  workloadNameOf,
} from '@berth/state';
import type { Transaction } from './transaction.ts';

const RETENTION_MS = 10 * 60 * 1000;
/** A request that lay unread for longer, or a longer pause between two, may mean that there is a backlog. */
const LATE_MS = 60_000;
const MAX_RECEIPTS = 1_000_000;
/** The digest of the content follows that of the workload and id. It has 48 bits, in base64. */
const CONTENT_LENGTH = 8;

type AnyOutcome = ResultBody | { readonly status: 'rejected' };

/** Idempotency keys: digests of the ids of recent requests and commands. The ledger stores them as `receipts`. */
export class Receipts {
  readonly #stored: StateStore['receipts'];
  readonly #tookOverAt: number;
  readonly #hasInherited: boolean;
  /** Those of the current transaction, by key. */
  readonly #unwritten = new Map<string, string>();
  #lastRequestAt = Number.NEGATIVE_INFINITY;
  /** Since then, requests have come without a pause and none was late, so no backlog can hold a repeat. */
  #steadySince = Number.POSITIVE_INFINITY;

  constructor(state: StateStore, time: number) {
    this.#stored = state.receipts;
    this.#tookOverAt = time;
    this.#hasInherited = state.receipts.size > 0;
  }

  /**
   * Returns the result of `apply` for a message whose id is new or absent. A message that repeats an id changes
   * nothing: it gets the earlier refusal, or else `resultOfRepeat`, with the number of workloads created by then.
   */
  applyOnce<Outcome extends AnyOutcome>(
    message: Request,
    takenAt: number,
    transaction: Transaction,
    apply: () => Outcome,
    resultOfRepeat: (arrivals: number) => ResultBody,
  ): Outcome | ResultBody {
    const receipt = this.#receiptOf(message, takenAt, transaction);
    return (
      this.#repeatOf(message, receipt, takenAt, resultOfRepeat) ?? this.#record(message, receipt, apply(), transaction)
    );
  }

  /** Like `applyOnce`, for a command. */
  *applyOnceInSteps(
    command: Command,
    takenAt: number,
    transaction: Transaction,
    apply: Steps<ResultBody>,
  ): Steps<ResultBody> {
    const receipt = this.#receiptOf(command, takenAt, transaction);
    return (
      this.#repeatOf(command, receipt, takenAt, () => applied()) ??
      this.#record(command, receipt, yield* apply, transaction)
    );
  }

  /** Records the refusal of a request that was first answered `waiting`. */
  markRefused({ workload, id, definition }: WorkloadEntity, refusal: ReasonCode, transaction: Transaction): void {
    const label = { workload: workloadNameOf(workload), id, tenant: definition.tenant };
    const known = this.#find(requestKeyOf(label), transaction.time);
    if (known !== undefined) this.#add(known.slice(0, KEY_LENGTH + CONTENT_LENGTH), refusal);
  }

  /** Writes the receipts that were added during this transaction, and then removes those that no repeat can need. */
  flush(transaction: Transaction): void {
    if (this.#unwritten.size === 0) return;
    const { sequence, time, fleet } = transaction;
    transaction.put({ type: 'receipts', sequence, time, receipts: [...this.#unwritten.values()] });
    this.#unwritten.clear();
    const isSteady = time - this.#steadySince > LATE_MS && time - this.#lastRequestAt <= LATE_MS;
    const oldestUnread = time - (isSteady ? LATE_MS : fleet.policy.maxRequestAgeSeconds * 1000);
    transaction.extendLimit();
    for (const oldest of this.#stored.sequences()) {
      const stored = this.#stored.get(oldest) as ReceiptsEntity;
      const hasRoom = this.#stored.receiptCount - stored.receipts.length < MAX_RECEIPTS;
      if ((hasRoom && this.#isRecent(stored, oldestUnread)) || transaction.isFull) return;
      transaction.remove(stored);
    }
  }

  #receiptOf(message: Request | Command, takenAt: number, { time }: Transaction): string | undefined {
    if (topicOf(message) === 'requests') {
      if (time - Math.min(takenAt, this.#lastRequestAt) > LATE_MS) this.#steadySince = time;
      this.#lastRequestAt = time;
    }
    return message.id === undefined ? undefined : receiptOf(message);
  }

  #repeatOf(
    message: Request | Command,
    receipt: string | undefined,
    takenAt: number,
    resultOfRepeat: (arrivals: number) => ResultBody,
  ): ResultBody | undefined {
    if (!receipt) return undefined;
    const earlier = this.#find(keyIn(receipt), takenAt) ?? this.#findInFormat1(message, receipt, takenAt);
    return earlier ? repeatedResult(message, receipt, earlier, resultOfRepeat) : undefined;
  }

  /** A key of format 1 has no tenant, but the digest of the content does. Such receipts expire after the upgrade. */
  #findInFormat1(message: Request | Command, receipt: string, takenAt: number): string | undefined {
    const mayBeThere = this.#hasInherited && this.#isRecent({ time: 0 }, takenAt);
    if (!mayBeThere || !('tenant' in message && 'workload' in message)) return undefined;
    const outcome = this.#find(keyOfReceipt({ ...message, tenant: undefined }), takenAt)?.slice(KEY_LENGTH);
    return outcome?.startsWith(receipt.slice(KEY_LENGTH)) ? keyIn(receipt) + outcome : undefined;
  }

  #record<Outcome extends AnyOutcome>(
    message: Request | Command,
    receipt: string | undefined,
    outcome: Outcome,
    { arrivals }: Transaction,
  ): Outcome {
    const result: AnyOutcome = outcome;
    const isDryRun = 'dryRun' in message && message.dryRun;
    if (receipt && result.status !== 'rejected' && result.status !== 'invalid' && !isDryRun)
      this.#add(receipt, (result.status === 'refused' && result.reason?.code) || arrivals);
    return outcome;
  }

  #find(key: string, takenAt: number): string | undefined {
    const unwritten = this.#unwritten.get(key);
    if (unwritten !== undefined) return unwritten;
    const stored = this.#stored.find(key);
    return stored && this.#isRecent(stored, takenAt) ? stored.receipt : undefined;
  }

  /** Age counts from the takeover at the earliest, because a caller may not have got through during an outage. */
  #isRecent(stored: { readonly time: number }, takenAt: number): boolean {
    return takenAt <= Math.max(stored.time, this.#tookOverAt) + RETENTION_MS;
  }

  /** `outcome` is the code of a refusal, or else the number of workloads created so far. */
  #add(receipt: string, outcome: ReasonCode | number): void {
    this.#unwritten.set(keyIn(receipt), `${receipt}${typeof outcome === 'number' ? '@' : ' '}${outcome}`);
  }
}

function keyIn(receipt: string): string {
  return receipt.slice(0, KEY_LENGTH);
}

function receiptOf(message: Request | Command): string {
  return keyOfReceipt(message) + digest(canonicalJson(contentOf(message)), CONTENT_LENGTH);
}

function keyOfReceipt(message: object): string {
  const label = labelOf(message);
  if (topicOf(message) === 'requests') return requestKeyOf(label);
  return digest(JSON.stringify(['command', subjectOf(label), label.id]), KEY_LENGTH);
}

function requestKeyOf(label: MessageLabel): string {
  return digest(JSON.stringify([subjectOf(label), label.id]), KEY_LENGTH);
}

/** An id is unique to its tenant, and to what its message is about. */
function subjectOf(label: MessageLabel): unknown {
  const subject = keyOf(label);
  if (label.tenant === undefined) return subject;
  return subject === null ? [label.tenant] : [label.tenant, subject];
}

function contentOf(message: Request | Command): object {
  if (message.type === 'boot') return definitionOf(message);
  return Object.assign({}, message, { v: undefined, by: undefined, tenantOnly: undefined, dryRun: undefined });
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

function digest(text: string, length: number): string {
  return hash('sha256', text, 'base64').slice(0, length);
}
