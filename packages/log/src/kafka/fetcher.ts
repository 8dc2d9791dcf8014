import { randomInt } from 'node:crypto';
import { formatPosition, type Position } from '@berth/contracts';
import { FatalError } from '@berth/runtime';
import type { Slice } from '../log.ts';
import type { Channel } from './channel.ts';
import type { Cluster } from './cluster.ts';
import { committedRecords } from './committed-records.ts';
import type { FetchedPartition } from './fetch-response.ts';
import { listOffsets } from './offsets.ts';
import { ERROR, errorFromCode, ISOLATION, throwIfFailed } from './protocol.ts';

const PARTITION_BYTES = 1024 * 1024;

/** Turns one fetch from one broker into a slice for each cursor. */
export class Fetcher {
  readonly #cluster: Cluster;
  readonly #channel: Channel;

  constructor(cluster: Cluster, channel: Channel) {
    this.#cluster = cluster;
    this.#channel = channel;
  }

  async fetch(leader: string, cursors: readonly Position[], waitMs: number): Promise<Slice[]> {
    const topics = rotateAtRandom(cursors).map(({ topic, partition, offset }) => ({
      topic: this.#cluster.name(topic),
      partitions: [{ partition, fetchOffset: offset, maxBytes: PARTITION_BYTES }],
    }));
    const limits = { maxWaitTime: waitMs, minBytes: 1, maxBytes: PARTITION_BYTES * cursors.length };
    const request = { isolationLevel: ISOLATION.committed, ...limits, topics };
    const response = await this.#channel.send(leader, 'Fetch', request, waitMs);
    throwIfFailed(response.errorCode);
    const slices = cursors.flatMap((cursor) => {
      const fetched = response.topics.get(this.#cluster.name(cursor.topic))?.get(cursor.partition);
      // A broker that is throttling its client answers for no partition.
      return fetched ? [this.#slice(cursor, fetched)] : [];
    });
    return await Promise.all(slices);
  }

  async #slice(cursor: Position, fetched: FetchedPartition): Promise<Slice> {
    if (fetched.errorCode === ERROR.offsetOutOfRange) return await this.#sliceOutOfRange(cursor);
    throwIfFailed(fetched.errorCode);
    const { topic, partition, offset } = cursor;
    const { records, next } = await committedRecords(fetched, offset);
    return { topic, partition, records, next, caughtUp: next >= fetched.lastStableOffset, expired: 0 };
  }

  async #sliceOutOfRange({ topic, partition, offset }: Position): Promise<Slice> {
    const channel = this.#cluster.channel();
    try {
      const start = (await listOffsets(this.#cluster, channel, topic, 'start'))[partition] ?? 0;
      if (offset < start)
        return { topic, partition, records: [], next: start, caughtUp: false, expired: start - offset };
      const end = (await listOffsets(this.#cluster, channel, topic, 'end'))[partition] ?? 0;
      // The fetch was answered by a broker that no longer leads the partition.
      if (offset <= end) throw errorFromCode(ERROR.leaderNotAvailable);
      throw new FatalError(
        `${formatPosition({ topic, partition, offset })} is past its partition's end, ${end}; was ${this.#cluster.name(topic)} deleted and made again?`,
      );
    } finally {
      channel.close();
    }
  }
}

/** Only the first partition that has data may exceed its size limit, so each needs its turn at the front. */
function rotateAtRandom(cursors: readonly Position[]): Position[] {
  const first = randomInt(cursors.length);
  return [...cursors.slice(first), ...cursors.slice(0, first)];
}
