import { VirtualClock } from '@berth/base';
import type { Principal } from '@berth/base/principal';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { SharedLimit } from './shared-limit.ts';

const { signal } = new AbortController();
const caller = (tenant?: string): Principal => ({ role: 'caller', tenant });

function start(capacity: number, guaranteed: number) {
  const clock = new VirtualClock();
  const context = { clock, random: Math.random, logger: pino({ level: 'silent' }), signal };
  const limit = new SharedLimit({ what: 'things', capacity, guaranteed }, context);
  function takeAll(principal: Principal) {
    const releases = [];
    expect(() => {
      for (;;) releases.push(limit.take(principal));
    }).toThrow('as many things as it allows');
    return releases;
  }
  return { clock, limit, takeAll };
}

test('each greedy token gets half of what is left, and at least its guarantee', () => {
  const { takeAll } = start(16, 1);
  expect(Array.from({ length: 7 }, () => takeAll(caller()).length)).toEqual([8, 4, 2, 1, 1, 1, 1]);
});

test("a tenant's tokens share one share, and what is released can be taken again", () => {
  const { takeAll } = start(16, 1);
  const releases = takeAll(caller('acme'));
  expect(takeAll(caller('acme'))).toEqual([]);
  for (const release of releases) release();
  expect(takeAll(caller('acme'))).toHaveLength(8);
});

test('no number of tokens takes anything from another role', () => {
  const { takeAll } = start(16, 1);
  for (let count = 0; count < 100; count++) takeAll(caller());
  expect([takeAll({ role: 'operator' }).length, takeAll({ role: 'agent' }).length]).toEqual([8, 8]);
});

test('holders that wait take turns', async () => {
  const { limit } = start(1, 0);
  const served = [];
  const use = async (tenant: string) => {
    const release = await limit.takeInTurn(caller(tenant), signal);
    served.push(tenant);
    release();
  };
  await Promise.all([...'aaaabb'].map(use));
  expect(served.join('')).toBe('aababa');
});

test('a wait that is cancelled or too long fails, and takes nothing', async () => {
  const { clock, limit, takeAll } = start(1, 0);
  const release = limit.take(caller());
  const leaving = new AbortController();
  const waits = Promise.allSettled([limit.takeInTurn(caller(), leaving.signal), limit.takeInTurn(caller(), signal)]);
  leaving.abort('gone');
  await clock.advance(30_000);
  expect(await waits).toMatchObject([{ reason: 'gone' }, { reason: { status: 503 } }]);
  release();
  expect(takeAll(caller())).toHaveLength(1);
});
