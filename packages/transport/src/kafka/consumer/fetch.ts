import { randomInt } from 'node:crypto';
import { formatPosition, type Position } from '@berth/api';
import { FatalError } from '@berth/base';
import type { LogSlice, TimedRecord } from '../../log/log.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { ConnectionPool } from '../cluster/connection-pool.ts';
import { ISOLATION } from '../protocol/apis.ts';
import type { AbortedTransaction, FetchedPartition } from '../protocol/codecs.ts';
import { ERROR, errorFromCode, throwIfFailed } from '../protocol/errors.ts';
import { CorruptBatch, decodeBatches, type RecordBatch } from '../protocol/record-batch.ts';
import type { TruncationCheck } from './truncation-check.ts';

const PARTITION_BYTES = 1024 * 1024;
/**
 * The broker limits a fetch in compressed bytes, which may expand a thousandfold. So a slice ends with the batch that
 * takes it past this.
 */
const ENOUGH_BYTES = 768 * 1024;

/** Sends one Fetch request to one broker, and turns the response into a slice for each cursor. */
export async function fetchSlices(
  cluster: Cluster,
  pool: ConnectionPool,
  truncation: TruncationCheck,
  leader: string,
  cursors: readonly Position[],
  waitMs: number,
): Promise<LogSlice[]> {
  const verified = await Promise.all(
    cursors.map(async (cursor) => ({ cursor, epoch: await truncation.verify(cursor, leader) })),
  );
  const topics = rotateAtRandom(verified).map(({ cursor: { topic, partition, offset }, epoch }) => ({
    topic: cluster.topicName(topic),
    partitions: [{ partition, currentLeaderEpoch: epoch, fetchOffset: offset, maxBytes: PARTITION_BYTES }],
  }));
  const limits = { maxWaitTime: waitMs, minBytes: 1, maxBytes: PARTITION_BYTES * cursors.length };
  const request = { isolationLevel: ISOLATION.committed, ...limits, topics };
  const response = await pool.send(leader, 'Fetch', request, waitMs);
  throwIfFailed(response.errorCode);
  const slices = verified.flatMap(({ cursor, epoch }) => {
    const fetched = response.topics.get(cluster.topicName(cursor.topic))?.get(cursor.partition);
    // A broker that is throttling this client returns no partitions.
    return fetched
      ? [sliceOf(cluster, cursor, fetched, (appended) => truncation.onFetched(cursor, epoch, appended))]
      : [];
  });
  return await Promise.all(slices);
}

/** The committed records from the cursor on, and the offset to fetch next. `onRead` gets the last batch's epoch. */
async function sliceOf(
  cluster: Cluster,
  cursor: Position,
  fetched: FetchedPartition,
  onRead: (leaderEpoch: number | undefined) => void,
): Promise<LogSlice> {
  if (fetched.errorCode === ERROR.offsetOutOfRange) return await sliceOutOfRange(cluster, cursor);
  throwIfFailed(fetched.errorCode);
  const { topic, partition, offset } = cursor;
  const isCommitted = committedFilter(fetched.abortedTransactions);
  const records: TimedRecord[] = [];
  let next = offset;
  let bytes = 0;
  let leaderEpoch: number | undefined;
  try {
    for await (const batch of decodeBatches(fetched.batches)) {
      leaderEpoch = batch.leaderEpoch;
      next = Math.max(next, batch.end);
      if (!isCommitted(batch)) continue;
      for (const record of batch.records) {
        if (record.offset < offset) continue;
        records.push(record);
        bytes += (record.key?.length ?? 0) + (record.value?.length ?? 0);
      }
      if (bytes >= ENOUGH_BYTES) break;
    }
  } catch (error) {
    if (!(error instanceof CorruptBatch)) throw error;
    // The batches before it are returned first. It is then fetched again, which mends damage that happened on the way.
    if (next === offset)
      throw new Error(
        `the batch at offset ${offset} of ${cluster.topicName(topic)}:${partition} fails its checksum; ` +
          "if that lasts, the leader's copy is damaged, so make another replica the leader",
      );
  }
  onRead(leaderEpoch);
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
function rotateAtRandom<Item>(items: readonly Item[]): Item[] {
  const first = randomInt(items.length);
  return [...items.slice(first), ...items.slice(0, first)];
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
