import { HashedTable } from '../columns/hashed-table.ts';
import { hashOfText } from '../columns/string-pool.ts';
import { NONE } from '../columns/table.ts';
import { ValuePool } from '../columns/value-pool.ts';
import type { ReceiptsEntity } from '../formats/entities.ts';

/** A receipt starts with its key: 96 bits in base64. */
export const RECEIPT_KEY_LENGTH = 16;

/** The `receipts` entities, outside the heap, and an index of their keys. */
export class StoredReceipts {
  readonly #values = new ValuePool<ReceiptsEntity>();
  /** By sequence. An entity has no value where only placement-state needs one. */
  readonly #ids = new Map<number, number>();
  readonly #index = new HashedTable({ sequence: Float64Array });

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

  get(sequence: number): ReceiptsEntity | undefined {
    const id = this.#ids.get(sequence);
    return id ? this.#values.value(id) : undefined;
  }

  /** The latest receipt with this key, and the time of its entity. */
  find(key: string): { receipt: string; time: number } | undefined {
    const hash = hashOfText(key);
    const sequences: number[] = [];
    for (let row = this.#index.find(hash); row !== NONE; row = this.#index.find(hash, row))
      sequences.push(this.#index.columns.sequence[row] as number);
    for (const sequence of sequences.sort((a, b) => b - a)) {
      const { receipts, time } = this.get(sequence) as ReceiptsEntity;
      const receipt = receipts.findLast((each) => each.startsWith(key));
      if (receipt !== undefined) return { receipt, time };
    }
    return undefined;
  }

  /** An entity never changes. Without one, this only notes that the ledger has it. */
  add(sequence: number, entity?: ReceiptsEntity): void {
    if (this.#ids.has(sequence)) return;
    this.#ids.set(sequence, entity ? this.#values.addValue(entity) : NONE);
    for (const receipt of entity?.receipts ?? []) {
      const row = this.#index.add(hashOfReceipt(receipt));
      this.#index.columns.sequence[row] = sequence;
    }
  }

  delete(sequence: number): void {
    for (const hash of this.get(sequence)?.receipts.map(hashOfReceipt) ?? []) {
      let row = this.#index.find(hash);
      while (this.#index.columns.sequence[row] !== sequence) row = this.#index.find(hash, row);
      this.#index.remove(row);
    }
    const id = this.#ids.get(sequence);
    if (id) this.#values.release(id);
    this.#ids.delete(sequence);
  }
}

function hashOfReceipt(receipt: string): number {
  return hashOfText(receipt.slice(0, RECEIPT_KEY_LENGTH));
}
