import type { LogSlice, TimedRecord } from '../log/log.ts';

const SLICE_BYTES = 1024 * 1024;
/** Roughly what a record's three objects take on the heap, beyond its key and value. */
const RECORD_OVERHEAD_BYTES = 256;
/** The newest records are never compacted, because a new reader may start there and must see every change. */
const UNCOMPACTED_RECORDS = 5000;

/** Records in offset order. A subclass decides which of them to delete. */
export abstract class Partition {
  /** Each open reader's last cursor. No record at or after a cursor is deleted. */
  readonly cursors = new Map<object, number>();
  end: number;
  protected records: TimedRecord[];
  /** Offsets below this have expired. */
  protected start: number;

  constructor(records: TimedRecord[], start: number, end: number) {
    this.records = records;
    this.start = start;
    this.end = end;
  }

  append(record: TimedRecord): void {
    this.records.push(record);
    this.end = record.offset + 1;
  }

  read(offset: number): Omit<LogSlice, 'topic' | 'partition'> {
    const first = this.indexOf(Math.max(offset, this.start));
    let stop = first;
    let bytes = 0;
    for (let record = this.records[stop]; record && bytes < SLICE_BYTES; record = this.records[++stop]) {
      bytes += heapBytesOf(record);
    }
    const next = this.records[stop]?.offset ?? this.end;
    const expired = Math.max(0, this.start - offset);
    return { records: this.records.slice(first, stop), next, caughtUp: next === this.end, expired };
  }

  /** Deletes the records that are no longer needed, in amortized constant time for each appended record. */
  abstract reclaim(): void;

  protected get lowestCursor(): number {
    return Math.min(this.end, ...this.cursors.values());
  }

  /** The index of the first record at or after the offset. */
  protected indexOf(offset: number): number {
    let low = 0;
    let high = this.records.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.records[middle] as TimedRecord).offset < offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** A partition with size-based retention: it keeps its newest records. */
export class ExpiringPartition extends Partition {
  #freeBytes: number;
  /** How many records at the front of the array have expired. They are removed in bulk. */
  #expiredCount = 0;

  constructor(end: number, retainedBytes: number) {
    super([], end, end);
    this.#freeBytes = retainedBytes;
  }

  override append(record: TimedRecord): void {
    super.append(record);
    this.#freeBytes -= heapBytesOf(record);
  }

  reclaim(): void {
    if (this.#freeBytes >= 0) return;
    const limit = Math.min(this.lowestCursor, this.end - 1);
    for (; this.#freeBytes < 0 && this.start < limit; this.start++) {
      this.#freeBytes += heapBytesOf(this.records[this.#expiredCount++] as TimedRecord);
    }
    if (this.#expiredCount * 8 < this.records.length) return;
    this.records = this.records.slice(this.#expiredCount);
    this.#expiredCount = 0;
  }
}

/** Records with consecutive offsets that a store keeps on disk. */
export interface StoredRecords {
  /** The offset after the last record. */
  readonly end: number;
  from(offset: number): Iterable<TimedRecord>;
}

/** A partition that holds nothing in memory. The store has each record before it is appended, and expires it too. */
export class StoredPartition extends Partition {
  readonly #stored: StoredRecords;

  constructor(stored: StoredRecords, end: number) {
    super([], 0, Math.max(stored.end, end));
    this.#stored = stored;
  }

  override append({ offset }: TimedRecord): void {
    this.end = offset + 1;
  }

  override read(offset: number): Omit<LogSlice, 'topic' | 'partition'> {
    const records: TimedRecord[] = [];
    let bytes = 0;
    for (const record of this.#stored.from(offset)) {
      if (record.offset >= this.end || bytes >= SLICE_BYTES) break;
      records.push(record);
      bytes += heapBytesOf(record);
    }
    const first = records[0]?.offset ?? this.end;
    const next = first + records.length;
    return { records, next, caughtUp: next === this.end, expired: first - offset };
  }

  reclaim(): void {}
}

/** A compacted partition: it keeps the latest record of each key that has not been deleted. */
export class CompactedPartition extends Partition {
  /** How many records at the front of the array survived the last compaction. */
  #compactedCount: number;

  constructor(records: TimedRecord[], end: number) {
    super(records, 0, end);
    this.#compactedCount = records.length;
  }

  reclaim(): void {
    const limit = Math.min(this.indexOf(this.lowestCursor), this.records.length - UNCOMPACTED_RECORDS);
    if ((limit - this.#compactedCount) * 2 <= this.records.length) return;
    const survivors = latestByKey(this.records.slice(0, limit)).map(copyRecord);
    this.records = survivors.concat(this.records.slice(limit));
    this.#compactedCount = survivors.length;
  }
}

function heapBytesOf({ key, value }: TimedRecord): number {
  return RECORD_OVERHEAD_BYTES + (key?.length ?? 0) + (value?.length ?? 0);
}

function latestByKey(records: readonly TimedRecord[]): TimedRecord[] {
  const latest = new Map<string | undefined, TimedRecord>();
  for (const record of records) {
    const key = record.key?.toString('latin1');
    latest.delete(key);
    if (record.value !== null) latest.set(key, record);
  }
  return [...latest.values()];
}

/** Node allocates small buffers from shared slabs, so a surviving record is copied to let its old slab be freed. */
function copyRecord({ offset, key, value, time, sentAt }: TimedRecord): TimedRecord {
  return { offset, key: key && Buffer.from(key), value: value && Buffer.from(value), time, sentAt };
}
