import fc from 'fast-check';
import Decoder from 'kafkajs/src/protocol/decoder.js';
import kafkajsDecode from 'kafkajs/src/protocol/recordBatch/v0/decoder.js';
import { expect, test } from 'vitest';
import { compressorFor } from './compression.ts';
import { CorruptBatch, decodeBatches, encodeBatch } from './record-batch.ts';

const field = fc.oneof(
  fc.constant(null),
  fc.string({ unit: 'grapheme' }),
  fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  fc.constantFrom(63, 64, 8191, 8192).map((length) => 'x'.repeat(length)),
);
const messages = fc.array(fc.record({ key: field, value: field }), {
  minLength: 1,
  maxLength: 70,
  size: 'max',
});
const bytesOf = (given) => (given === null ? null : Buffer.from(given).toString('hex'));
const plain = (records) =>
  records.map(({ key, value, offset }, index) => [Number(offset ?? index), bytesOf(key), bytesOf(value)]);

test('a batch decodes to what was encoded, here and in kafkajs, and a truncated batch is skipped', async () => {
  const property = fc.asyncProperty(messages, async (written) => {
    const bytes = encodeBatch(
      written,
      { producerId: '9007199254740993', producerEpoch: 1, transactionalId: 't' },
      0,
      compressorFor('results'),
    );
    const batches = [];
    for await (const batch of decodeBatches(Buffer.concat([bytes, bytes.subarray(0, -1)]))) batches.push(batch);
    expect(batches).toMatchObject([{ end: written.length, producerId: '9007199254740993', inTransaction: true }]);
    expect(plain(batches[0].records)).toEqual(plain(written));
    expect(plain((await kafkajsDecode(new Decoder(bytes))).records)).toEqual(plain(written));
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test('a batch with any one bit flipped, from its checksum on, is refused', async () => {
  const bytes = encodeBatch(
    [{ key: 'h1', value: '{"VCPU":16}' }],
    { producerId: '1', producerEpoch: 0 },
    0,
    compressorFor('reports'),
  );
  const checksumAt = 17;
  for (let bit = 8 * checksumAt; bit < 8 * bytes.length; bit++) {
    const damaged = Buffer.from(bytes);
    damaged[bit >> 3] ^= 1 << (bit & 7);
    await expect(decodeBatches(damaged).next()).rejects.toThrow(CorruptBatch);
  }
});

test.each(['results', 'ledger'])('a large batch for %s is compressed, and decodes again', async (topic) => {
  const written = Array.from({ length: 1000 }, (_, index) => ({ key: `w${index}`, value: 'placed '.repeat(20) }));
  const bytes = encodeBatch(written, { producerId: '1', producerEpoch: 0 }, 0, compressorFor(topic));
  expect(bytes.length).toBeLessThan(20_000);
  expect(plain((await decodeBatches(bytes).next()).value.records)).toEqual(plain(written));
});
