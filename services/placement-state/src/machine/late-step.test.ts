import { Books } from '@berth/ledger';
import { expect, test } from 'vitest';
import { Machine } from './machine.ts';

const records = ['h1', 'h2', 'h3'].map((provider, offset) => ({
  offset,
  key: null,
  value: Buffer.from(JSON.stringify({ type: 'provider.inventory', provider, inventory: { VCPU: 1 } })),
}));
const from = (offset) => [
  { topic: 'reports', partition: 0, records: records.slice(offset), next: 3, caughtUp: true, expired: 0 },
];

test('a step that is late from the start takes one record, and leaves the rest to the next', () => {
  const books = new Books();
  const machine = new Machine(books, { ledger: 'l', idleMs: 1000, poisoned: new Set() }, 0);
  expect(machine.step(from(0), 0, () => true).commit.positions.reports).toBe(1);
  expect([...books.fleet.hosts.keys()]).toEqual(['h1']);
  expect(machine.step(from(1), 0).commit.positions.reports).toBe(3);
  expect([...books.fleet.hosts.keys()]).toEqual(['h1', 'h2', 'h3']);
});
