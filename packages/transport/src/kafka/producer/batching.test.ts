import fc from 'fast-check';
import kafkajs from 'kafkajs';
import { expect, it } from 'vitest';
import { assignPartitions, splitIntoSends } from './batching.ts';

function sendLengths(sizes: number[]): number[] {
  return [...splitIntoSends(sizes.map((size) => ({ key: null, value: 'x'.repeat(size) })))].map(({ length }) => length);
}

const clusterOf = (addresses) => ({ leaders: async () => addresses.map((address) => ({ address, epoch: 0 })) });

it("chooses a key's partition as kafkajs's copy of the Java partitioner does", async () => {
  const keys = fc.sample(fc.string({ unit: 'grapheme' }), { seed: 1, numRuns: 500 });
  const partitionMetadata = Array(7).fill({ leader: 0 });
  const java = kafkajs.Partitioners.DefaultPartitioner();
  const records = keys.map((key) => ({ topic: 'requests', key, value: null }));
  expect((await assignPartitions(clusterOf(Array(7).fill('b')), records)).map(({ partition }) => partition)).toEqual(
    records.map((message) => java({ topic: 'requests', partitionMetadata, message })),
  );
});

it('spreads records without a key over the partitions that have a leader', async () => {
  const records = Array(200).fill({ topic: 'results', key: null, value: null });
  const assigned = await assignPartitions(clusterOf(['b', undefined, 'b']), records);
  expect(new Set(assigned.map(({ partition }) => partition))).toEqual(new Set([0, 2]));
});

it("counts each record's framing", () => {
  expect(sendLengths(Array(50_000).fill(2))).toEqual([40_000, 10_000]);
});

it('puts at most a megabyte in a send, and a larger record in one of its own', () => {
  expect(sendLengths([400_000, 400_000, 400_000, 3_000_000, 1])).toEqual([2, 1, 1, 1]);
});
