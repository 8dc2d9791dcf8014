import { hash } from 'node:crypto';
import { canonicalJson, definitionOf, type ReasonCode, type Request, workloadOf } from '@berth/api';
import type { ReceiptsEntity, StateStore } from '@berth/state';
import type { Transaction } from './transaction.ts';

const RETENTION_MS = 10 * 60 * 1000;
const MAX_RECEIPTS = 1_000_000;
/** Lengths in base64: 96 bits for the digest of the workload and id, and 48 for the digest of the content. */
const KEY_LENGTH = 16;
const CONTENT_LENGTH = 8;

/** What is known of an earlier request with the same id. */
export interface EarlierRequest {
  readonly sameContent: boolean;
  readonly refusal: ReasonCode | undefined;
  /** A workload with a higher `arrival` was created after the request. */
  readonly arrivals: number;
}

/**
 * Idempotency keys: digests of the request ids that callers have used recently. The ledger stores them as `receipts`.
 */
export class Receipts {
  readonly #byKey = new Map<string, string>();
  /** Oldest first. */
  readonly #entities: Set<ReceiptsEntity>;
  readonly #tookOverAt: number;
  #unwritten: string[] = [];

  constructor(state: StateStore, time: number) {
    const entities: ReceiptsEntity[] = [];
    for (const entity of state.entities.values()) if (entity.type === 'receipts') entities.push(entity);
    this.#entities = new Set(entities.sort((a, b) => a.sequence - b.sequence));
    this.#tookOverAt = time;
    for (const { receipts } of entities) for (const receipt of receipts) this.#index(receipt);
  }

  /** Undefined for a request without an id. */
  static receiptOf(request: Request): string | undefined {
    if (request.id === undefined) return undefined;
    const { v: _, dryRun: __, ...content } = request;
    return (
      digest([workloadOf(request) ?? null, request.id], KEY_LENGTH) +
      digest(request.type === 'boot' ? definitionOf(request) : content, CONTENT_LENGTH)
    );
  }

  find(receipt: string): EarlierRequest | undefined {
    const known = this.#byKey.get(receipt.slice(0, KEY_LENGTH));
    if (known === undefined) return undefined;
    const separator = known[KEY_LENGTH + CONTENT_LENGTH];
    const outcome = known.slice(KEY_LENGTH + CONTENT_LENGTH + 1);
    return {
      sameContent: known.startsWith(receipt),
      refusal: separator === ' ' ? (outcome as ReasonCode) : undefined,
      arrivals: separator === '@' ? Number(outcome) : Number.POSITIVE_INFINITY,
    };
  }

  /** `outcome` is the code of a refusal, or else the number of workloads created so far. */
  add(receipt: string, outcome: ReasonCode | number): void {
    const entry = `${receipt}${typeof outcome === 'number' ? '@' : ' '}${outcome}`;
    this.#unwritten.push(entry);
    this.#index(entry);
  }

  /** Records the refusal of a request that was first answered `waiting`. */
  markRefused(workload: string, id: string, refusal: ReasonCode): void {
    const known = this.#byKey.get(digest([workload, id], KEY_LENGTH));
    if (known !== undefined) this.add(known.slice(0, KEY_LENGTH + CONTENT_LENGTH), refusal);
  }

  /** Writes the receipts that were added during this transaction. */
  flush(transaction: Transaction): void {
    if (this.#unwritten.length === 0) return;
    const { sequence, time } = transaction;
    const stored: ReceiptsEntity = { type: 'receipts', sequence, time, receipts: this.#unwritten };
    this.#unwritten = [];
    this.#entities.add(stored);
    transaction.put(stored);
  }

  /** Age counts from the takeover at the earliest, because a repeat may have sat in the backlog during an outage. */
  expire(transaction: Transaction): void {
    for (const stored of this.#entities) {
      const isOld = Math.max(stored.time, this.#tookOverAt) + RETENTION_MS < transaction.time;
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

function digest(value: unknown, length: number): string {
  return hash('sha256', canonicalJson(value), 'base64').slice(0, length);
}
