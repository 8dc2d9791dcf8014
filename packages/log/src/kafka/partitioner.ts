import type { Topic } from '@berth/contracts';
import kafkajs, { type PartitionMetadata } from 'kafkajs';
import type { OutgoingRecord } from '../log.ts';
import type { Cluster } from './cluster.ts';

export interface RoutedRecord extends OutgoingRecord {
  readonly partition: number;
}

const murmur2 = kafkajs.Partitioners.DefaultPartitioner();

/** Chooses each record's partition as Java's producer does. Records without a key go round. */
export async function route(cluster: Cluster, records: readonly OutgoingRecord[]): Promise<RoutedRecord[]> {
  const partitions = new Map<Topic, PartitionMetadata[]>();
  for (const topic of new Set(records.map((record) => record.topic))) {
    partitions.set(topic, (await cluster.leaders(topic)).map(describePartition));
  }
  return records.map(({ topic, key, value }) => {
    const partitionMetadata = partitions.get(topic) ?? [];
    const partition =
      partitionMetadata.length === 1 ? 0 : murmur2({ topic, partitionMetadata, message: { key, value } });
    return { topic, partition, key, value };
  });
}

/** The partitioner asks only whether there is a leader. */
function describePartition(leader: string | undefined, partitionId: number): PartitionMetadata {
  return { partitionId, leader: leader === undefined ? -1 : 0, partitionErrorCode: 0, replicas: [], isr: [] };
}
