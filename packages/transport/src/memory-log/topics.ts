import { createHash } from 'node:crypto';
import { isArchiveTopic, PARTITIONED_TOPICS, type Position, TOPICS, type Topic } from '@berth/api';
import { FatalError } from '@berth/base';
import type { OutgoingRecord, TimedRecord } from '../log/log.ts';
import type { StoredLog } from './lmdb-file.ts';
import type { EndOffsets } from './lmdb-format.ts';
import type { LedgerStore } from './lmdb-store.ts';
import { CompactedPartition, ExpiringPartition, type Partition, StoredPartition } from './partition.ts';

const RETAINED_BYTES_PER_TOPIC = 32 * 1024 * 1024;

export interface StagedRecord {
  readonly position: Position;
  readonly record: TimedRecord;
}

/** A cell's partitions. A write is staged and then published, so that it can be saved to disk in between. */
export class Topics {
  readonly #partitions: Record<Topic, Partition[]>;

  constructor(partitionCount: number, store: LedgerStore | undefined) {
    const stored = store?.load();
    const entries = TOPICS.map((topic) => {
      const archive = isArchiveTopic(topic) && store?.archives?.[topic];
      if (archive) return [topic, [new StoredPartition(archive, stored?.ends[topic]?.[0] ?? 0)]];
      return [topic, openPartitions(topic, partitionCount, stored)];
    });
    this.#partitions = Object.fromEntries(entries);
  }

  partition({ topic, partition }: Omit<Position, 'offset'>): Partition {
    const found = this.#partitions[topic][partition];
    if (!found) throw new FatalError(`the ${topic} topic has no partition ${partition}`);
    return found;
  }

  endOffsets(topic: Topic): number[] {
    return this.#partitions[topic].map(({ end }) => end);
  }

  /** The end offset that every partition will have once the staged records are published. */
  endOffsetsAfter(staged: readonly StagedRecord[]): EndOffsets {
    const ends = Object.fromEntries(TOPICS.map((topic) => [topic, this.endOffsets(topic)])) as EndOffsets;
    for (const { position } of staged) ends[position.topic][position.partition] = position.offset + 1;
    return ends;
  }

  /** Assigns positions to the records. They are valid only if nothing else is published first. */
  stage(records: readonly OutgoingRecord[], time: number): StagedRecord[] {
    const endOffsets = new Map<Partition, number>();
    return records.map(({ topic, key, value }) => {
      if (topic === 'ledger' && key === null) throw new Error('a ledger record needs a key');
      const partition = this.#choosePartition(topic, key);
      const target = this.partition({ topic, partition });
      const offset = endOffsets.get(target) ?? target.end;
      endOffsets.set(target, offset + 1);
      const record = { offset, key: copy(key), value: copy(value), time, sentAt: time };
      return { position: { topic, partition, offset }, record };
    });
  }

  publish(staged: readonly StagedRecord[]): void {
    const changed = new Set<Partition>();
    for (const { position, record } of staged) {
      const partition = this.partition(position);
      partition.append(record);
      changed.add(partition);
    }
    for (const partition of changed) partition.reclaim();
  }

  #choosePartition(topic: Topic, key: OutgoingRecord['key']): number {
    const count = this.#partitions[topic].length;
    if (count === 1 || key === null) return 0;
    return createHash('sha256').update(key).digest().readUInt32BE() % count;
  }
}

function openPartitions(topic: Topic, partitionCount: number, stored: StoredLog | undefined): Partition[] {
  const ends = stored?.ends[topic] ?? [];
  if (topic === 'ledger') {
    // A store keeps no times. A ledger record that needs one has it in its value.
    const records = (stored?.ledger ?? []).map(({ offset, key, value }) => ({
      offset,
      key,
      value,
      time: 0,
      sentAt: 0,
    }));
    return [new CompactedPartition(records, ends[0] ?? 0)];
  }
  // As in Kafka, partitions can be added but not removed, because the ledger may refer to positions in any of them.
  const length = Math.max(ends.length, PARTITIONED_TOPICS.includes(topic) ? partitionCount : 1);
  const retainedBytes = RETAINED_BYTES_PER_TOPIC / length;
  return Array.from({ length }, (_, index) => new ExpiringPartition(ends[index] ?? 0, retainedBytes));
}

function copy(data: string | Buffer | null): Buffer | null {
  return data === null ? null : Buffer.from(data);
}
