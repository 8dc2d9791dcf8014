import type { Topic } from '@berth/api';
import kafkajs, { type PartitionMetadata } from 'kafkajs';
import type { OutgoingRecord } from '../../log/log.ts';
import type { Cluster, Leader } from '../cluster/cluster.ts';
import type { Message } from '../protocol/apis.ts';

/** A send is one round of Produce requests. With its framing, it fits in the 1 MiB that a topic accepts by default. */
export const MAX_SEND_BYTES = 1_000_000;
export const MAX_SEND_RECORDS = 1500;

export interface PartitionedRecord extends OutgoingRecord {
  readonly partition: number;
}

const murmur2 = kafkajs.Partitioners.DefaultPartitioner();

/** Chooses each record's partition as the Java producer does: by murmur2 of the key, or round robin without a key. */
export async function assignPartitions(
  cluster: Cluster,
  records: readonly OutgoingRecord[],
): Promise<PartitionedRecord[]> {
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

/** The partitioner only needs to know whether the partition has a leader. */
function describePartition({ address }: Leader, partitionId: number): PartitionMetadata {
  return { partitionId, leader: address === undefined ? -1 : 0, partitionErrorCode: 0, replicas: [], isr: [] };
}

export function sizeOf({ key, value }: Message): number {
  return Buffer.byteLength(key ?? '') + Buffer.byteLength(value ?? '');
}

/** Splits records into sends, in order. A record that is too large for a send gets one to itself. */
export function splitIntoSends<Item extends Message>(records: readonly Item[]): Item[][] {
  const sends: Item[][] = [];
  let bytes = 0;
  for (const record of records) {
    const size = sizeOf(record);
    const last = sends.at(-1);
    if (last && last.length < MAX_SEND_RECORDS && bytes + size <= MAX_SEND_BYTES) {
      last.push(record);
      bytes += size;
    } else {
      sends.push([record]);
      bytes = size;
    }
  }
  return sends;
}
