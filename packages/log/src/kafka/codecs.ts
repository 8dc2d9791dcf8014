import lz4 from '@2l/kafkajs-lz4';
import { decompress } from 'fzstd';
import kafkajs from 'kafkajs';
import snappyCodec from 'kafkajs-snappy';

const { CompressionCodecs, CompressionTypes } = kafkajs;

// Its types declare a default export, but the module is the class itself.
const Lz4Codec = lz4 as unknown as typeof lz4.default;

// Callers compress as they please, and kafkajs knows only gzip. Berth itself never compresses.
CompressionCodecs[CompressionTypes.Snappy] = snappyCodec;
CompressionCodecs[CompressionTypes.LZ4] = new Lz4Codec().codec;
CompressionCodecs[CompressionTypes.ZSTD] = () => ({
  decompress: async (compressed: Buffer) => Buffer.from(decompress(compressed)),
});
