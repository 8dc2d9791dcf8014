import { Books } from '@berth/ledger';
import type { Slice } from '@berth/log';
import { expect, test } from 'vitest';
import { Machine } from './machine.ts';

const HOST = { type: 'provider.inventory', provider: 'h1', inventory: { VCPU: 1 }, ttlSeconds: 60 };
const NOTHING_NEW: Slice = {
  topic: 'reports',
  partition: 0,
  records: [],
  next: 1,
  caughtUp: true,
  expired: 0,
};

/** A machine that has just heard from the host. Each call makes some more polls, and tells whether it is down. */
function machineWithHost(): (polls: number, slices: Slice[], apartMs?: number) => boolean {
  const books = new Books();
  const machine = new Machine(books, { ledger: 'l', idleMs: 1000, poisoned: new Set() }, 0);
  let now = 0;
  machine.step(
    [{ ...NOTHING_NEW, records: [{ offset: 0, key: null, value: Buffer.from(JSON.stringify(HOST)) }] }],
    now,
  );
  return (polls, slices, apartMs = 1000) => {
    for (let poll = 0; poll < polls; poll++) {
      now += apartMs;
      machine.step(slices, now);
    }
    return books.fleet.provider('h1')?.condition.down === true;
  };
}

test.for<[string, number, Slice[], number]>([
  ['behind on reports', 600, [{ ...NOTHING_NEW, caughtUp: false }], 1000],
  ['told nothing of reports, as when their broker alone is out of reach', 600, [], 1000],
  ['stopped', 1, [NOTHING_NEW], 600_000],
])('silence does not count while placement-state is %s', ([, polls, slices, apartMs]) => {
  const isDownAfter = machineWithHost();

  expect(isDownAfter(polls, slices, apartMs)).toBe(false);
  expect(isDownAfter(50, [NOTHING_NEW])).toBe(false);
  expect(isDownAfter(10, [NOTHING_NEW])).toBe(true);
});

test('silence counts through polls that other inputs end early', () => {
  const isDownAfter = machineWithHost();
  const isDownAfterASecond = (): boolean => isDownAfter(9, [], 100) || isDownAfter(1, [NOTHING_NEW], 100);

  expect(Array.from({ length: 60 }, isDownAfterASecond).indexOf(true)).toBe(59);
});
