import type { LogRecord } from '../log.ts';
import type { AbortedTransaction, FetchedPartition } from './fetch-response.ts';
import { decodeBatches, type RecordBatch } from './record-batch.ts';

/** A fetch is limited in compressed bytes, which may stand for a thousand times as many. */
const MOST_DECOMPRESSED_BYTES = 4 * 1024 * 1024;

/** Picks the committed records from an offset on out of what a broker sent, and says where to read next. */
export async function committedRecords(
  fetched: FetchedPartition,
  from: number,
): Promise<{ records: LogRecord[]; next: number }> {
  const isCommitted = committedFilter(fetched.abortedTransactions);
  const records: LogRecord[] = [];
  let next = from;
  let bytes = 0;
  for await (const batch of decodeBatches(fetched.batches)) {
    next = Math.max(next, batch.end);
    if (!isCommitted(batch)) continue;
    for (const record of batch.records) {
      if (record.offset < from) continue;
      records.push(record);
      bytes += (record.key?.length ?? 0) + (record.value?.length ?? 0);
    }
    if (bytes >= MOST_DECOMPRESSED_BYTES) break;
  }
  return { records, next };
}

/** Must be shown every batch, in order: a producer's are aborted from a listed offset up to its abort marker. */
function committedFilter(aborted: readonly AbortedTransaction[]): (batch: RecordBatch) => boolean {
  const ahead = aborted.toSorted((one, other) => other.firstOffset - one.firstOffset);
  const abortingProducers = new Set<string>();
  return (batch) => {
    for (let nearest = ahead.at(-1); nearest && nearest.firstOffset < batch.end; nearest = ahead.at(-1)) {
      abortingProducers.add(nearest.producerId);
      ahead.pop();
    }
    if (isAbortMarker(batch)) abortingProducers.delete(batch.producerId);
    return !batch.isControlBatch && !(batch.inTransaction && abortingProducers.has(batch.producerId));
  };
}

/** A control record's key is a version and then a type, of two bytes each. Type 0 is an abort. */
function isAbortMarker({ isControlBatch, records }: RecordBatch): boolean {
  return isControlBatch && records[0]?.key?.readInt16BE(2) === 0;
}
