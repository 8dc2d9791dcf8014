import { randomInt } from 'node:crypto';
import { formatPosition, type Position } from '@berth/api';
import { FatalError } from '@berth/base';
import type { LogSlice, TimedRecord } from '../../log/log.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { ConnectionPool } from '../cluster/connection-pool.ts';
import { ERROR, errorFromCode, ISOLATION, throwIfFailed } from '../protocol/apis.ts';
import type { AbortedTransaction, FetchedPartition } from '../protocol/codecs.ts';
import { decodeBatches, type RecordBatch } from '../protocol/record-batch.ts';

const PARTITION_BYTES = 1024 * 1024;
/** The broker limits a fetch in compressed bytes, which may expand a thousandfold. */
const MAX_DECOMPRESSED_BYTES = 4 * 1024 * 1024;

/** Sends one Fetch request to one broker, and turns the response into a slice for each cursor. */
export async function fetchSlices(
  cluster: Cluster,
  pool: ConnectionPool,
  leader: string,
  cursors: readonly Position[],
  waitMs: number,
): Promise<LogSlice[]> {
  const topics = rotateAtRandom(cursors).map(({ topic, partition, offset }) => ({
    topic: cluster.topicName(topic),
    partitions: [{ partition, fetchOffset: offset, maxBytes: PARTITION_BYTES }],
  }));
  const limits = { maxWaitTime: waitMs, minBytes: 1, maxBytes: PARTITION_BYTES * cursors.length };
  const request = { isolationLevel: ISOLATION.committed, ...limits, topics };
  const response = await pool.send(leader, 'Fetch', request, waitMs);
  throwIfFailed(response.errorCode);
  const slices = cursors.flatMap((cursor) => {
    const fetched = response.topics.get(cluster.topicName(cursor.topic))?.get(cursor.partition);
    // A broker that is throttling this client returns no partitions.
    return fetched ? [sliceOf(cluster, cursor, fetched)] : [];
  });
  return await Promise.all(slices);
}

/** The committed records from the cursor on, and the offset to fetch next. */
async function sliceOf(cluster: Cluster, cursor: Position, fetched: FetchedPartition): Promise<LogSlice> {
  if (fetched.errorCode === ERROR.offsetOutOfRange) return await sliceOutOfRange(cluster, cursor);
  throwIfFailed(fetched.errorCode);
  const { topic, partition, offset } = cursor;
  const isCommitted = committedFilter(fetched.abortedTransactions);
  const records: TimedRecord[] = [];
  let next = offset;
  let bytes = 0;
  for await (const batch of decodeBatches(fetched.batches)) {
    next = Math.max(next, batch.end);
    if (!isCommitted(batch)) continue;
    for (const record of batch.records) {
      if (record.offset < offset) continue;
      records.push(record);
      bytes += (record.key?.length ?? 0) + (record.value?.length ?? 0);
    }
    if (bytes >= MAX_DECOMPRESSED_BYTES) break;
  }
  return { topic, partition, records, next, caughtUp: next >= fetched.lastStableOffset, expired: 0 };
}

async function sliceOutOfRange(cluster: Cluster, { topic, partition, offset }: Position): Promise<LogSlice> {
  const pool = cluster.newPool();
  try {
    const start = (await cluster.listOffsets(pool, topic, 'start'))[partition] ?? 0;
    if (offset < start) return { topic, partition, records: [], next: start, caughtUp: false, expired: start - offset };
    const end = (await cluster.listOffsets(pool, topic, 'end'))[partition] ?? 0;
    // The offset is in range after all, so the fetch went to a broker that no longer leads the partition.
    if (offset <= end) throw errorFromCode(ERROR.leaderNotAvailable);
    throw new FatalError(
      `${formatPosition({ topic, partition, offset })} is past its partition's end, ${end}; was ${cluster.topicName(topic)} deleted and made again?`,
    );
  } finally {
    pool.close();
  }
}

/** Only the first partition with data may exceed its size limit, so each partition must sometimes be first. */
function rotateAtRandom(cursors: readonly Position[]): Position[] {
  const first = randomInt(cursors.length);
  return [...cursors.slice(first), ...cursors.slice(0, first)];
}

/**
 * The filter must see every batch, in order. A producer's batches are aborted from an offset that the broker lists up
 * to that producer's abort marker.
 */
function committedFilter(aborted: readonly AbortedTransaction[]): (batch: RecordBatch) => boolean {
  const upcoming = aborted.toSorted((one, other) => other.firstOffset - one.firstOffset);
  const abortingProducers = new Set<string>();
  return (batch) => {
    for (let next = upcoming.at(-1); next && next.firstOffset < batch.end; next = upcoming.at(-1)) {
      abortingProducers.add(next.producerId);
      upcoming.pop();
    }
    if (isAbortMarker(batch)) abortingProducers.delete(batch.producerId);
    return !batch.isControlBatch && !(batch.inTransaction && abortingProducers.has(batch.producerId));
  };
}

/** A control record's key is a version and then a type, of two bytes each. Type 0 is an abort. */
function isAbortMarker({ isControlBatch, records }: RecordBatch): boolean {
  return isControlBatch && records[0]?.key?.readInt16BE(2) === 0;
}
