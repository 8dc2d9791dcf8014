import { hash } from 'node:crypto';
import {
  canonicalJson,
  definitionOf,
  type ReasonCode,
  type ReceiptsEntity,
  type Request,
  workloadOf,
} from '@berth/contracts';
import type { Books } from '@berth/ledger';
import type { Transaction } from './transaction.ts';

const KEEP_MS = 10 * 60 * 1000;
const KEEP_REQUESTS = 1_000_000;
/** In base64: 96 bits for the workload and id, 48 for the content. */
const NAME_LENGTH = 16;
const CONTENT_LENGTH = 8;

/** What is remembered of a request whose id has come again. */
export interface Recollection {
  readonly sameContent: boolean;
  readonly refusal: ReasonCode | undefined;
}

/** The ids that callers used lately, as digests. */
export class Receipts {
  readonly #byName = new Map<string, string>();
  /** Oldest first. */
  readonly #batches: Set<ReceiptsEntity>;
  readonly #tookOverAt: number;
  #fresh: string[] = [];

  constructor(books: Books, time: number) {
    const batches: ReceiptsEntity[] = [];
    for (const entity of books.entities.values()) if (entity.type === 'receipts') batches.push(entity);
    this.#batches = new Set(batches.sort((a, b) => a.sequence - b.sequence));
    this.#tookOverAt = time;
    for (const { receipts } of batches) for (const receipt of receipts) this.#index(receipt);
  }

  /** Undefined for a request without an id. */
  static receiptOf(request: Request): string | undefined {
    if (request.id === undefined) return undefined;
    const { v: _, dryRun: __, ...content } = request;
    return (
      digest([workloadOf(request) ?? null, request.id], NAME_LENGTH) +
      digest(request.type === 'boot' ? definitionOf(request) : content, CONTENT_LENGTH)
    );
  }

  recall(receipt: string): Recollection | undefined {
    const known = this.#byName.get(receipt.slice(0, NAME_LENGTH));
    if (known === undefined) return undefined;
    const refusal = known.slice(NAME_LENGTH + CONTENT_LENGTH + 1) as ReasonCode;
    return { sameContent: known.startsWith(receipt), refusal: refusal || undefined };
  }

  remember(receipt: string, refusal: ReasonCode | undefined): void {
    const entry = refusal ? `${receipt} ${refusal}` : receipt;
    this.#fresh.push(entry);
    this.#index(entry);
  }

  /** For a request that waited, and is refused after all. */
  overturn(workload: string, id: string, refusal: ReasonCode): void {
    const known = this.#byName.get(digest([workload, id], NAME_LENGTH));
    if (known !== undefined) this.remember(known.slice(0, NAME_LENGTH + CONTENT_LENGTH), refusal);
  }

  /** Writes those that the transaction added. */
  seal(transaction: Transaction): void {
    if (this.#fresh.length === 0) return;
    const { sequence, time } = transaction;
    const batch: ReceiptsEntity = { type: 'receipts', sequence, time, receipts: this.#fresh };
    this.#fresh = [];
    this.#batches.add(batch);
    transaction.put(batch);
  }

  /** Age counts from the takeover at the earliest: a repeat may have lain in the backlog through an outage. */
  forgetOld(transaction: Transaction): void {
    for (const batch of this.#batches) {
      const isOld = Math.max(batch.time, this.#tookOverAt) + KEEP_MS < transaction.time;
      if (transaction.full || (!isOld && this.#byName.size - batch.receipts.length < KEEP_REQUESTS)) return;
      for (const receipt of batch.receipts) {
        const name = receipt.slice(0, NAME_LENGTH);
        if (this.#byName.get(name) === receipt) this.#byName.delete(name);
      }
      this.#batches.delete(batch);
      transaction.remove(batch);
    }
  }

  #index(receipt: string): void {
    this.#byName.set(receipt.slice(0, NAME_LENGTH), receipt);
  }
}

function digest(value: unknown, length: number): string {
  return hash('sha256', canonicalJson(value), 'base64').slice(0, length);
}
