import { Books } from '@berth/ledger';
import { expect, test } from 'vitest';
import { Machine } from './machine.ts';

const HOSTS = ['h1', 'h2', 'h3'];
const late = () => true;
const inventories = HOSTS.map((provider) => ({
  type: 'provider.inventory',
  provider,
  inventory: { VCPU: 1 },
  ttlSeconds: 1,
}));

function slice(topic, messages, first = 0) {
  const records = messages.map((message, index) => ({
    offset: first + index,
    key: null,
    value: Buffer.from(JSON.stringify(message)),
  }));
  return { topic, partition: 0, records, next: first + messages.length, caughtUp: true, expired: 0 };
}

function start() {
  const books = new Books();
  const machine = new Machine(books, { ledger: 'l', idleMs: 1000, poisoned: new Set() }, 0);
  const down = () => HOSTS.filter((name) => books.fleet.provider(name).condition.down);
  return { books, machine, down };
}

test('a step that is late from the start takes one record, and leaves the rest to the next', () => {
  const { books, machine } = start();
  expect(machine.step([slice('reports', inventories)], 0, late).commit.positions.reports).toBe(1);
  expect([...books.fleet.hosts.keys()]).toEqual(['h1']);
  expect(machine.step([slice('reports', inventories.slice(1), 1)], 0).commit.positions.reports).toBe(3);
  expect([...books.fleet.hosts.keys()]).toEqual(HOSTS);
});

test('a host whose heartbeat a late step left unread is not silent, even if the next poll has no reports', () => {
  const { machine, down } = start();
  machine.step([slice('reports', inventories)], 0);
  const heartbeats = ['h1', 'h2'].map((provider) => ({ type: 'provider.heartbeat', provider }));
  machine.step([slice('reports', heartbeats, 3)], 1100, late);
  machine.step([slice('claims', [])], 1101);
  expect(down()).toEqual([]);
  machine.step([slice('reports', heartbeats.slice(1), 4)], 1102);
  expect(down()).toEqual(['h3']);
});

test('silent hosts are marked down while a backlog of other input makes every step late', () => {
  const { machine, down } = start();
  machine.step([slice('reports', inventories)], 0);
  const backlog = ['a', 'b'].map((aggregate) => ({ type: 'aggregate.set', aggregate, providers: [] }));
  const step = machine.step([slice('reports', [], 3), slice('commands', backlog)], 1100, late);
  expect(step.commit.positions.commands).toBe(1);
  expect(down()).toEqual(HOSTS);
});
