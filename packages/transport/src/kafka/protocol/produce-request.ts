import Encoder from 'kafkajs/src/protocol/encoder.js';
import type { Request } from './apis.ts';
import { encodeBatch } from './record-batch.ts';

/** Encodes a Produce request. Versions 3 to 8 have the same layout. */
export function encodeProduceRequest({ acks, timeout, topicData, ...producer }: Request<'Produce'>): Encoder {
  const encoder = new Encoder()
    .writeString(producer.transactionalId ?? null)
    .writeInt16(acks)
    .writeInt32(timeout)
    .writeInt32(topicData.length);
  for (const { topic, partitions } of topicData) {
    encoder.writeString(topic).writeInt32(partitions.length);
    for (const { partition, messages, firstSequence } of partitions)
      encoder.writeInt32(partition).writeBytes(encodeBatch(messages, producer, firstSequence));
  }
  return encoder;
}
