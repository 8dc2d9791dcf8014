import { promisify } from 'node:util';
import { constants, gunzip, gzipSync } from 'node:zlib';
import { ARCHIVE_TOPICS, type Topic } from '@berth/api';
import { decompress as unzstd } from 'fzstd';
import snappyCodec from 'kafkajs-snappy';
import { compressFrameSync, decompressFrameSync } from 'lz4-napi';

export interface Compressor {
  /** The codec's number in a batch's attributes. */
  readonly codec: number;
  readonly compress: (bytes: Buffer) => Buffer;
}

const GZIP: Compressor = { codec: 1, compress: (bytes) => gzipSync(bytes, { level: constants.Z_BEST_SPEED }) };
const LZ4: Compressor = { codec: 3, compress: (bytes) => compressFrameSync(bytes) };

/** By the codec's number. Other producers may use any of them. */
export const DECOMPRESSORS: Partial<Record<number, (bytes: Buffer) => Buffer | Promise<Buffer>>> = {
  [GZIP.codec]: promisify(gunzip),
  2: snappyCodec().decompress,
  [LZ4.codec]: decompressFrameSync,
  4: (bytes) => Buffer.from(unzstd(bytes)),
};

const INTERNAL_TOPICS: readonly Topic[] = ['claims', 'ledger', 'snapshots', ...ARCHIVE_TOPICS];

/** LZ4 is several times cheaper, but only gzip is built into every client that users may have. */
export function compressorFor(topic: Topic): Compressor {
  return INTERNAL_TOPICS.includes(topic) ? LZ4 : GZIP;
}
