import type { Topic } from '@berth/api';
import murmurhash from 'murmurhash';
import type { OutgoingRecord } from '../../log/log.ts';
import type { Cluster, Leaders } from '../cluster/cluster.ts';
import type { Message } from '../protocol/apis.ts';
import { MAX_FRAMING_BYTES } from '../protocol/record-batch.ts';

/** A send is one round of Produce requests. It fits in the 1 MiB that a topic accepts by default. */
export const MAX_SEND_BYTES = 1_000_000;
const JAVA_PARTITIONER_SEED = 0x9747b28c;

export interface PartitionedRecord extends OutgoingRecord {
  readonly partition: number;
}

/** Chooses each record's partition as the Java producer does: by murmur2 of the key, or at random without a key. */
export async function assignPartitions(
  cluster: Pick<Cluster, 'leaders'>,
  records: readonly OutgoingRecord[],
): Promise<PartitionedRecord[]> {
  const leaders = new Map<Topic, Leaders>();
  for (const { topic } of records) if (!leaders.has(topic)) leaders.set(topic, await cluster.leaders(topic));
  return records.map(({ topic, key, value }) => {
    const partition = partitionOf(key, leaders.get(topic) as Leaders);
    return { topic, partition, key, value };
  });
}

function partitionOf(key: Message['key'], leaders: Leaders): number {
  if (leaders.length === 1) return 0;
  if (key !== null) return (murmurhash.v2(Buffer.from(key), JAVA_PARTITIONER_SEED) & 0x7fffffff) % leaders.length;
  const available = leaders.flatMap(({ address }, partition) => (address === undefined ? [] : partition));
  return available[Math.floor(Math.random() * available.length)] ?? 0;
}

export function sizeOf({ key, value }: Message): number {
  return MAX_FRAMING_BYTES + Buffer.byteLength(key ?? '') + Buffer.byteLength(value ?? '');
}

/** Splits records into sends, in order. A record that is too large for a send gets one to itself. */
export function* splitIntoSends<Item extends Message>(records: readonly Item[]): Generator<Item[]> {
  let [first, bytes] = [0, 0];
  for (let index = 0; index < records.length; index++) {
    const size = sizeOf(records[index] as Item);
    if (index > first && bytes + size > MAX_SEND_BYTES) {
      yield records.slice(first, index);
      [first, bytes] = [index, 0];
    }
    bytes += size;
  }
  if (records.length > 0) yield records.slice(first);
}
