// Other producers may use any codec, so Berth reads them all. It never compresses.
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import lz4 from '@2l/kafkajs-lz4';
import { decompress as unzstd } from 'fzstd';
import snappyCodec from 'kafkajs-snappy';

// The package's types declare a default export, but the module is the class itself.
const Lz4Codec = lz4 as unknown as typeof lz4.default;

/** By the codec's number in a record batch's attributes. Number 0 means uncompressed. */
export const CODECS: Partial<Record<number, { decompress(bytes: Buffer): Promise<Buffer> }>> = {
  1: { decompress: promisify(gunzip) },
  2: snappyCodec(),
  3: new Lz4Codec().codec(),
  4: { decompress: async (bytes) => Buffer.from(unzstd(bytes)) },
};
