import Decoder from 'kafkajs/src/protocol/decoder.js';

export interface AbortedTransaction {
  readonly producerId: string;
  readonly firstOffset: number;
}

export interface FetchedPartition {
  readonly errorCode: number;
  readonly lastStableOffset: number;
  readonly abortedTransactions: readonly AbortedTransaction[];
  readonly batches: Buffer;
}

export interface FetchResponse {
  readonly errorCode: number;
  readonly topics: ReadonlyMap<string, ReadonlyMap<number, FetchedPartition>>;
}

/**
 * Decodes version 11. kafkajs's own decoder flattens batches into records, which loses the offsets of a batch
 * that compaction has emptied: a reader could not tell it from one too large to be sent, nor step over it.
 */
export async function decodeFetchResponse(payload: Buffer): Promise<FetchResponse> {
  const decoder = new Decoder(payload);
  const _throttleTime = decoder.readInt32();
  const errorCode = decoder.readInt16();
  const _sessionId = decoder.readInt32();
  const topics = new Map<string, Map<number, FetchedPartition>>();
  // A topic is listed again wherever another one comes between its partitions.
  decoder.readArray(() => {
    const name = decoder.readString();
    const partitions = topics.get(name) ?? new Map<number, FetchedPartition>();
    decoder.readArray(() => partitions.set(decoder.readInt32(), decodePartition(decoder)));
    topics.set(name, partitions);
  });
  return { errorCode, topics };
}

function decodePartition(decoder: Decoder): FetchedPartition {
  const errorCode = decoder.readInt16();
  const _highWatermark = decoder.readInt64();
  const lastStableOffset = Number(decoder.readInt64());
  const _logStartOffset = decoder.readInt64();
  const abortedTransactions = decoder.readArray(() => ({
    producerId: decoder.readInt64().toString(),
    firstOffset: Number(decoder.readInt64()),
  }));
  const _preferredReadReplica = decoder.readInt32();
  return {
    errorCode,
    lastStableOffset,
    abortedTransactions,
    batches: decoder.readBytes() ?? Buffer.alloc(0),
  };
}
