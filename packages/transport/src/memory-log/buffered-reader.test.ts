import { systemClock } from '@berth/base';
import { expect, it, vi } from 'vitest';
import { BufferedReader } from '../log/buffered-reader.ts';
import { at } from '../testing/records.fixture.ts';
import { MemoryLog } from './memory-log.ts';

it('fetches no record twice, and meanwhile reads the other topics without waiting', async () => {
  const log = new MemoryLog({ clock: systemClock });
  const inner = log.reader();
  const fetch = vi.spyOn(inner, 'poll');
  const reader = new BufferedReader(inner, systemClock);
  const { signal } = new AbortController();
  const poll = async (claims: number, reports: number) =>
    (await reader.poll([at('claims', claims), at('reports', reports)], 60_000, signal)).map(
      ({ records, caughtUp }) => `${records.map(({ value }) => value).join('')} ${caughtUp}`,
    );
  await log.append([...'abc'].map((value) => ({ topic: 'claims', key: null, value })));
  expect(await poll(0, 0)).toEqual(['abc true', ' true']);
  await log.append([...'xy'].map((value) => ({ topic: 'reports', key: null, value })));
  expect(await poll(1, 0)).toEqual(['bc false', 'xy true']);
  expect(await poll(2, 1)).toEqual(['c false', 'y false']);
  expect(fetch.mock.calls.map(([cursors, waitMs]) => [cursors.length, waitMs])).toEqual([
    [2, 60_000],
    [1, 0],
  ]);
  await log.close();
});
