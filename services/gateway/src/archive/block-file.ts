import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { compressSync, uncompressSync } from 'lz4-napi';

/** A file has the summary's length and CRC-32, the CRC-32 of the compressed lines, the summary, and those lines. */
const [SUMMARY_CRC_AT, LINES_CRC_AT, SUMMARY_AT] = [4, 8, 12];
const NAME = /^(\d+)-(\d+)-(\d+)-(\d+)-(\d+)-(\d+)\.block1$/;
const UNFINISHED = /\.block1\.[\da-f-]+$/;

/** The lines of some consecutive records, with a summary that lets most queries skip them. */
export interface Block {
  /** The times of its first and its last line. */
  readonly from: number;
  readonly to: number;
  summary(): Buffer;
  lines(): Buffer;
}

export interface BlockLabel extends Pick<Block, 'from' | 'to'> {
  /** The offsets that it covers. The last is a record's. */
  readonly first: number;
  readonly last: number;
  /** The CRC-32 of the record before it and of its last record. They show which topic it was copied from. */
  readonly previous: number;
  readonly checksum: number;
}

/** A block's file is missing or damaged. */
export class UnreadableBlock extends Error {
  readonly block: BlockFile;

  constructor(block: BlockFile, cause: Error) {
    super(`can't read ${block.path}: ${cause.message}`);
    this.block = block;
  }
}

/**
 * A file is named after its content, appears whole and never changes, so several gateways can share a folder without a
 * lock. It isn't synced to the disk, because a damaged one is just copied again.
 */
export class BlockFile implements Block {
  readonly label: BlockLabel;
  readonly #folder: string;

  constructor(folder: string, label: BlockLabel) {
    this.#folder = folder;
    this.label = label;
  }

  /** The blocks in a folder, by offset. It deletes what a killed process has left unfinished. */
  static async list(folder: string): Promise<BlockFile[]> {
    const blocks: BlockFile[] = [];
    // A folder that can't be read can't be written either, which is reported then.
    for (const name of await readdir(folder).catch(() => [])) {
      if (UNFINISHED.test(name)) await rm(join(folder, name), { force: true });
      const [, first = 0, last = 0, from = 0, to = 0, previous = 0, checksum] = NAME.exec(name)?.map(Number) ?? [];
      if (checksum !== undefined) blocks.push(new BlockFile(folder, { first, last, from, to, previous, checksum }));
    }
    return blocks.sort((one, other) => one.label.first - other.label.first);
  }

  get from(): number {
    return this.label.from;
  }

  get to(): number {
    return this.label.to;
  }

  get path(): string {
    const { first, last, from, to, previous, checksum } = this.label;
    return join(this.#folder, `${[first, last, from, to, previous, checksum].join('-')}.block1`);
  }

  summary(): Buffer {
    return this.#read(() => {
      const file = openSync(this.path, 'r');
      try {
        const header = Buffer.alloc(SUMMARY_AT);
        if (readSync(file, header) < SUMMARY_AT) throw new Error('it is cut short');
        const summary = Buffer.allocUnsafe(header.readUInt32BE());
        return checked(summary.subarray(0, readSync(file, summary)), header.readUInt32BE(SUMMARY_CRC_AT));
      } finally {
        closeSync(file);
      }
    });
  }

  lines(): Buffer {
    return this.#read(() => {
      const bytes = readFileSync(this.path);
      return uncompressSync(
        checked(bytes.subarray(SUMMARY_AT + bytes.readUInt32BE()), bytes.readUInt32BE(LINES_CRC_AT)),
      );
    });
  }

  async write(summary: Buffer, lines: Buffer): Promise<void> {
    const [header, compressed] = [Buffer.alloc(SUMMARY_AT), compressSync(lines)];
    header.writeUInt32BE(summary.length);
    header.writeUInt32BE(checksumOf(summary), SUMMARY_CRC_AT);
    header.writeUInt32BE(checksumOf(compressed), LINES_CRC_AT);
    const unfinished = `${this.path}.${randomUUID()}`;
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await writeFile(unfinished, Buffer.concat([header, summary, compressed]));
    await rename(unfinished, this.path);
  }

  remove(): Promise<void> {
    return rm(this.path, { force: true });
  }

  #read(read: () => Buffer): Buffer {
    try {
      return read();
    } catch (error) {
      throw new UnreadableBlock(this, error as Error);
    }
  }
}

/** It is inverted, so that the zeros which a power cut may leave don't pass for an empty summary. */
function checksumOf(bytes: Buffer): number {
  return ~crc32(bytes) >>> 0;
}

function checked(bytes: Buffer, checksum: number): Buffer {
  if (checksumOf(bytes) !== checksum) throw new Error('its checksum is wrong');
  return bytes;
}
