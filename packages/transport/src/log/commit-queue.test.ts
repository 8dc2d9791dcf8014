import { systemClock } from '@berth/base';
import { expect, it, vi } from 'vitest';
import { CommitQueue } from './commit-queue.ts';

const ledger = (count: number) => Array(count).fill({ topic: 'ledger', key: 'k', value: 'v' });
const result = { topic: 'results', key: null, value: 'r' } as const;

function setUp() {
  const commits = [];
  const commit = (records) => new Promise((resolve, reject) => commits.push({ records, resolve, reject }));
  const queue = new CommitQueue({ commit, close: async () => {} }, systemClock);
  const stop = new AbortController();
  const offsets: number[] = [];
  const add = (records) => queue.add(records, (offset) => offsets.push(offset));
  const untilCommits = (count: number) => vi.waitFor(() => expect(commits).toHaveLength(count), { interval: 1 });
  return { commits, queue, stop, offsets, add, untilCommits, running: queue.run(stop.signal) };
}

it('puts what was added meanwhile into the next transaction, even after a stop, and gives each its offset', async () => {
  const { commits, stop, offsets, add, untilCommits, running } = setUp();
  add(ledger(1));
  await untilCommits(1);
  add([result, ...ledger(2)]);
  add([result, result, ...ledger(3)]);
  stop.abort();
  commits[0].resolve({ offset: 0 });
  await untilCommits(2);
  expect([offsets, commits[1].records.length]).toEqual([[0], 8]);
  commits[1].resolve({ offset: 6 });
  await running;
  expect(offsets).toEqual([0, 3, 6]);
});

it('commits nothing after a transaction that failed', async () => {
  const { commits, offsets, add, untilCommits, running } = setUp();
  add(ledger(1));
  await untilCommits(1);
  add(ledger(1));
  commits[0].reject(new Error('fenced'));
  await expect(running).rejects.toThrow('fenced');
  expect([commits.length, offsets]).toEqual([1, []]);
});

it.each([
  ['many records', ledger(5000)],
  ['a large record', [{ topic: 'ledger', key: 'k', value: 'x'.repeat(2_000_000) }]],
])('has no room while %s must wait for a transaction', async (_, records) => {
  const { commits, queue, stop, add, untilCommits } = setUp();
  add(ledger(1));
  await untilCommits(1);
  add(records);
  await expect(queue.untilRoom(AbortSignal.abort())).rejects.toThrow();
  commits[0].resolve({ offset: 0 });
  await queue.untilRoom(stop.signal);
  expect(commits).toHaveLength(2);
});
