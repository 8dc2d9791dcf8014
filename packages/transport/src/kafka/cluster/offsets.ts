import type { Topic } from '@berth/api';
import { ISOLATION } from '../protocol/apis.ts';
import type { Cluster } from './cluster.ts';
import type { ConnectionPool } from './connection-pool.ts';

const TIMESTAMPS = { start: -2, end: -1 } as const;

/** The start or end offset of each partition. The end is the high watermark, so it counts open transactions. */
export async function listOffsets(
  cluster: Cluster,
  pool: ConnectionPool,
  topic: Topic,
  edge: keyof typeof TIMESTAMPS,
): Promise<number[]> {
  const all = (await cluster.leaders(topic)).map((_, partition) => ({ topic, partition }));
  const offsets = all.map(() => 0);
  await Promise.all(
    Array.from(await cluster.groupByLeader(all), async ([leader, led]) => {
      const partitions = led.map(({ partition }) => ({ partition, timestamp: TIMESTAMPS[edge] }));
      const { responses } = await pool.send(leader, 'ListOffsets', {
        isolationLevel: ISOLATION.uncommitted,
        topics: [{ topic: cluster.topicName(topic), partitions }],
      });
      for (const listed of responses.flatMap((response) => response.partitions)) {
        offsets[listed.partition] = Number(listed.offset);
      }
    }),
  );
  return offsets;
}
