import type { Topic } from '@berth/contracts';
import type { Channel } from './channel.ts';
import type { Cluster } from './cluster.ts';
import { ISOLATION } from './protocol.ts';

const TIMESTAMPS = { start: -2, end: -1 } as const;

/** Where each of a topic's partitions starts or ends. The end is the high watermark, open transactions included. */
export async function listOffsets(
  cluster: Cluster,
  channel: Channel,
  topic: Topic,
  edge: keyof typeof TIMESTAMPS,
): Promise<number[]> {
  const all = (await cluster.leaders(topic)).map((_, partition) => ({ topic, partition }));
  const offsets = all.map(() => 0);
  await Promise.all(
    Array.from(await cluster.byLeader(all), async ([leader, led]) => {
      const partitions = led.map(({ partition }) => ({ partition, timestamp: TIMESTAMPS[edge] }));
      const { responses } = await channel.send(leader, 'ListOffsets', {
        isolationLevel: ISOLATION.uncommitted,
        topics: [{ topic: cluster.name(topic), partitions }],
      });
      for (const answer of responses.flatMap((response) => response.partitions)) {
        offsets[answer.partition] = Number(answer.offset);
      }
    }),
  );
  return offsets;
}
