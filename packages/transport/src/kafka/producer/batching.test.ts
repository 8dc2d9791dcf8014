import { expect, it } from 'vitest';
import { splitIntoSends } from './batching.ts';

function sendLengths(sizes: number[]): number[] {
  return splitIntoSends(sizes.map((size) => ({ key: null, value: 'x'.repeat(size) }))).map(({ length }) => length);
}

it('puts at most 1,500 records in a send', () => {
  expect(sendLengths(Array(3001).fill(1))).toEqual([1500, 1500, 1]);
});

it('puts at most a megabyte in a send, and a larger record in one of its own', () => {
  expect(sendLengths([400_000, 400_000, 400_000, 3_000_000, 1])).toEqual([2, 1, 1, 1]);
});
