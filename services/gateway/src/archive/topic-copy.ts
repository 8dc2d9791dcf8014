import { crc32 } from 'node:zlib';
import type { ArchiveTopic } from '@berth/api';
import { ARCHIVE_FORMAT, timeOfLineAt } from '@berth/state';
import type { Log, TimedRecord } from '@berth/transport';
import { type Block, BlockFile } from './block-file.ts';

/** A query reads the summary of every block in its period, and all lines of those that match. This balances the two. */
const BLOCK_BYTES = 256 * 1024;
const MIN_BYTES_PER_SUMMARY_BYTE = 4;

/** What a query reads. */
export interface Archive {
  /** Oldest first. */
  readonly blocks: readonly Block[];
  /** The time of the oldest line that the topic still has. A block may hold older ones. */
  readonly since: number;
}

export interface TopicCopyOptions {
  readonly log: Log;
  readonly topic: ArchiveTopic;
  readonly folder: string;
  readonly summarize: (lines: Buffer, previous: Block | undefined, since: number) => Buffer;
}

/** A copy of an archive topic, in files of blocks. Only the records after the last whole block are in memory. */
export class TopicCopy {
  /** The next offset to read. */
  next = 0;
  readonly #options: TopicCopyOptions;
  #files: BlockFile[] = [];
  #since = 0;
  #blockBytes = BLOCK_BYTES;
  #tail = { first: 0, previous: 0, values: [] as Buffer[], bytes: 0 };

  constructor(options: TopicCopyOptions) {
    this.#options = options;
  }

  /** It stays as it is while more is copied. */
  get archive(): Archive {
    const tail = this.#tail.values.length > 0 ? [this.#tailAsBlock()] : [];
    return { blocks: [...this.#files, ...tail], since: this.#since };
  }

  /** Continues from the files that are a copy of the topic as it is now, and deletes the others. */
  async open(signal: AbortSignal): Promise<void> {
    const { log, topic, folder } = this.#options;
    const start = await this.expire(signal);
    const found = await BlockFile.list(folder);
    const files = unbrokenRunFrom(start, found);
    const last = files.at(-1)?.label;
    const [end = 0] = await log.endOffsets(topic);
    const { record } = last && last.last < end ? await this.#firstFrom(last.last, signal) : {};
    const isCopy = last && record?.offset === last.last && crc32(record.value ?? '') === last.checksum;
    const kept = new Set(isCopy ? files : []);
    for (const file of found) if (!kept.has(file)) await file.remove();
    this.#files = [...kept];
    this.next = isCopy ? last.last + 1 : start;
    this.#startBlock(this.next, isCopy ? last.checksum : 0, this.#files.at(-1)?.summary());
  }

  async add(records: readonly TimedRecord[], next: number): Promise<void> {
    for (const { offset, key, value } of records) {
      if (!value || String(key) !== ARCHIVE_FORMAT) continue;
      // A record's value is a view of its whole fetch.
      this.#tail.values.push(Buffer.from(value));
      this.#tail.bytes += value.length;
      if (this.#tail.bytes >= this.#blockBytes) await this.#finishBlock(offset, crc32(value));
    }
    this.next = next;
  }

  /** Deletes the blocks that the topic no longer has, and returns its first offset. */
  async expire(signal: AbortSignal): Promise<number> {
    const { start, record } = await this.#firstFrom(0, signal);
    if (start === 0) this.#since = 0;
    else if (record?.value) this.#since = timeOfLineAt(record.value, 0) || this.#since;
    else this.#since = (this.archive.blocks.at(-1)?.to ?? 0) + 1;
    const expired = this.#files.filter(({ label }) => label.last < start);
    this.#files = this.#files.slice(expired.length);
    for (const file of expired) await file.remove();
    return start;
  }

  async #finishBlock(last: number, checksum: number): Promise<void> {
    const block = this.#tailAsBlock();
    const { first, previous } = this.#tail;
    const file = new BlockFile(this.#options.folder, {
      first,
      last,
      from: block.from,
      to: block.to,
      previous,
      checksum,
    });
    const summary = block.summary();
    await file.write(summary, block.lines()).catch(({ message }: Error) => {
      throw new Error(`${message}; give the gateway a data folder that it can write, with free space (BERTH_DATA_DIR)`);
    });
    this.#files.push(file);
    this.#startBlock(last + 1, checksum, summary);
  }

  #startBlock(first: number, previous: number, lastSummary: Buffer | undefined): void {
    this.#tail = { first, previous, values: [], bytes: 0 };
    this.#blockBytes = Math.max(BLOCK_BYTES, MIN_BYTES_PER_SUMMARY_BYTE * (lastSummary?.length ?? 0));
  }

  #tailAsBlock(): Block {
    const [lines, previous, since] = [Buffer.concat(this.#tail.values), this.#files.at(-1), this.#since];
    return {
      from: timeOfLineAt(lines, 0),
      to: timeOfLineAt(lines, lines.lastIndexOf('\n', -2) + 1),
      summary: () => this.#options.summarize(lines, previous, since),
      lines: () => lines,
    };
  }

  /** The first offset from this one on that has not expired, and the first record from there. */
  async #firstFrom(from: number, signal: AbortSignal): Promise<{ start: number; record?: TimedRecord }> {
    const { log, topic } = this.#options;
    const reader = log.reader();
    try {
      for (let [start, offset] = [from, from]; ; ) {
        const [slice] = await reader.poll([{ topic, partition: 0, offset }], 0, signal);
        if (!slice) continue;
        if (slice.expired > 0) start = offset + slice.expired;
        if (slice.caughtUp || slice.records.length > 0) return { start, record: slice.records[0] };
        offset = slice.next;
      }
    } finally {
      await reader.close();
    }
  }
}

function unbrokenRunFrom(start: number, files: readonly BlockFile[]): BlockFile[] {
  const run: BlockFile[] = [];
  for (const file of files) {
    const { first, last, previous } = file.label;
    const before = run.at(-1)?.label;
    if (before ? first === before.last + 1 && previous === before.checksum : first <= start && start <= last)
      run.push(file);
  }
  return run;
}
