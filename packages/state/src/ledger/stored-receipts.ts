import { HashIndex, hashOf } from '../columns/hash-index.ts';
import { NONE } from '../columns/table.ts';
import { bytesOf } from '../columns/text-store.ts';
import { ValuePool } from '../columns/value-pool.ts';
import type { ReceiptsEntity } from '../formats/entities.ts';

/** A receipt starts with its key: 96 bits in base64. */
export const RECEIPT_KEY_LENGTH = 16;

/** The `receipts` entities, outside the heap, and an index of their keys. */
export class StoredReceipts {
  readonly #values = new ValuePool<ReceiptsEntity>();
  /** By sequence. `NONE` for an entity whose content is not kept. */
  readonly #ids = new Map<number, number>();
  readonly #index = new HashIndex();
  readonly #keepsContent: boolean;

  /** Without `keepsContent`, it only notes which entities the ledger has. */
  constructor(keepsContent: boolean) {
    this.#keepsContent = keepsContent;
  }

  /** The number of entities. */
  get size(): number {
    return this.#ids.size;
  }

  /** The number of receipts in them. */
  get receiptCount(): number {
    return this.#index.size;
  }

  /** In the order in which they were stored. */
  sequences(): IterableIterator<number> {
    return this.#ids.keys();
  }

  /** The sequence and the JSON of each entity whose content is kept. */
  *texts(): Generator<[sequence: number, text: string]> {
    for (const [sequence, id] of this.#ids) if (id) yield [sequence, this.#values.text(id)];
  }

  get(sequence: number): ReceiptsEntity | undefined {
    const id = this.#ids.get(sequence);
    return id ? this.#values.value(id) : undefined;
  }

  /** The latest receipt with this key, and the time of its entity. */
  find(key: string): { receipt: string; time: number } | undefined {
    let latest: { receipt: string; time: number; sequence: number } | undefined;
    this.#index.find(hashOfKeyIn(key), (id) => {
      const { receipts, time, sequence } = this.#values.value(id);
      const receipt = receipts.findLast((each) => each.startsWith(key));
      if (receipt !== undefined && sequence >= (latest?.sequence ?? 0)) latest = { receipt, time, sequence };
      return false;
    });
    return latest;
  }

  /** Takes the entity or its JSON. An entity never changes. */
  add(sequence: number, entity: ReceiptsEntity | string): void {
    if (this.#ids.has(sequence)) return;
    const id = this.#keepsContent
      ? this.#values.add(typeof entity === 'string' ? entity : JSON.stringify(entity))
      : NONE;
    this.#ids.set(sequence, id);
    if (id === NONE) return;
    const { receipts }: ReceiptsEntity = typeof entity === 'string' ? JSON.parse(entity) : entity;
    for (const receipt of receipts) this.#index.add(hashOfKeyIn(receipt), id);
  }

  delete(sequence: number): void {
    const id = this.#ids.get(sequence);
    this.#ids.delete(sequence);
    if (!id) return;
    for (const receipt of this.#values.value(id).receipts) this.#index.remove(hashOfKeyIn(receipt), id);
    this.#values.release(id);
  }
}

function hashOfKeyIn(receipt: string): number {
  return hashOf(bytesOf(receipt).buffer, 0, RECEIPT_KEY_LENGTH);
}
