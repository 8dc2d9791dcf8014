import type { ArchiveTopic } from '@berth/api';
import type { Database, RootDatabase } from 'lmdb';
import type { TimedRecord } from '../log/log.ts';
import type { StoredRecords } from './partition.ts';

/** A commit waits for the records that it deletes, so a backlog is spread over many. */
const MAX_EXPIRED_AT_ONCE = 10_000;

type Stored = [time: number, key: Buffer | null, value: Buffer | null];

/** An archive topic in the ledger's file, by offset, so that one transaction writes both. */
export class LmdbArchive implements StoredRecords {
  readonly #records: Database<Stored, number>;
  readonly #retentionMs: number;

  constructor(root: RootDatabase, topic: ArchiveTopic, retentionMs: number) {
    this.#records = root.openDB({ name: topic, compression: true });
    this.#retentionMs = retentionMs;
  }

  get end(): number {
    const [last = -1] = this.#records.getKeys({ reverse: true, limit: 1 });
    return last + 1;
  }

  *from(start: number): Iterable<TimedRecord> {
    for (const { key: offset, value: stored } of this.#records.getRange({ start })) {
      const [time, key, value] = stored;
      yield { offset, key, value, time, sentAt: time };
    }
  }

  // Call these two in a transaction.
  append({ offset, time, key, value }: TimedRecord): void {
    this.#records.putSync(offset, [time, key, value], { append: true });
  }

  expire(now: number): void {
    const expired: number[] = [];
    for (const { offset, time } of this.from(0))
      if (time >= now - this.#retentionMs || expired.push(offset) === MAX_EXPIRED_AT_ONCE) break;
    for (const offset of expired) this.#records.removeSync(offset);
  }
}
