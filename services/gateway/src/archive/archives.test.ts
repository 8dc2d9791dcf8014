import { mkdtemp, readdir, rm, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { HistoryFilters } from '@berth/api';
import { type Clock, systemClock } from '@berth/base';
import { archiveRecords } from '@berth/state';
import { type Log, MemoryLog, openLedgerStore } from '@berth/transport';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Archives } from './archives.ts';
import { searchHistory } from './history-search.ts';
import { usageBetween } from './usage-totals.ts';

const DAY_MS = 86_400_000;
const EVENTS = 20_000;
const iso = (time: number): string => new Date(time).toISOString();

async function newFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'berth-archives-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

/** Each millisecond has an event, and sets the level of one of three tenants. That fills several blocks. */
async function fill(log: Log, start = 0, prefix = 'w'): Promise<Log> {
  for (let first = start; first < start + EVENTS; first += 100) {
    const times = Array.from({ length: 100 }, (_, index) => first + index);
    const events = times.map((time) => ({
      time,
      type: 'placed',
      workload: `${prefix}${time % 5000}`,
      tenant: `t${time % 3}`,
    }));
    const levels = times.map((time) => ({
      time,
      reset: time === start || undefined,
      levels: [[`t${time % 3}`, 'VCPU', time % 7]],
    }));
    const lines = (items: object[]): string[] => items.map((item) => JSON.stringify(item));
    await log.append([...archiveRecords('history', lines(events)), ...archiveRecords('usage', lines(levels))]);
  }
  return log;
}

const filledLog = (prefix?: string) => fill(new MemoryLog({ clock: systemClock }), 0, prefix);

function start(log: Log, folder: string) {
  const stop = new AbortController();
  const context = { clock: systemClock, random: Math.random, logger: pino({ enabled: false }), signal: stop.signal };
  const archives = new Archives(log, folder, context);
  const running = archives.run(context);
  const close = (): Promise<void> => {
    stop.abort();
    return running;
  };
  onTestFinished(close);
  const timesOf = async (filters: HistoryFilters): Promise<number[]> => {
    const { items } = await archives.history.read(
      (archive) => searchHistory(archive, { ...filters, limit: 1000 }),
      stop.signal,
    );
    return items.map(({ time }) => Date.parse(time));
  };
  const usage = (from: number, to: number) =>
    archives.usage.read(
      (archive) => usageBetween(archive, { from: iso(from), to: iso(to), tenant: 't0' }, to),
      stop.signal,
    );
  return { timesOf, usage, close };
}

const TIMES_OF_W7 = [7, 5007, 10_007, 15_007];

test('queries find the same in files and in the newest records', async () => {
  const folder = await newFolder();
  const { timesOf, usage } = start(await filledLog(), folder);
  expect(await timesOf({ workload: 'w4999' })).toEqual([4999, 9999, 14_999, 19_999]);
  expect(await timesOf({ workload: 'w7', tenant: 't1', order: 'newest' })).toEqual([15_007, 7]);
  expect(await timesOf({ workload: 't1' })).toEqual([]);
  for (const [from, to] of [
    [0, EVENTS],
    [4321, 17_777],
    [12_000, 12_001],
  ] as const) {
    let total = 0;
    for (let time = from; time < to; time++) total += (time - (time % 3)) % 7;
    expect((await usage(from, to)).items).toEqual([{ tenant: 't0', class: 'VCPU', hours: total / 3_600_000 }]);
  }
  for (const topic of ['history', 'usage'])
    expect((await readdir(join(folder, 'index', topic))).length).toBeGreaterThan(2);
});

test('a restart reads only what its files lack', async () => {
  const [log, folder] = [await filledLog(), await newFolder()];
  const first = start(log, folder);
  await Promise.all([first.timesOf({}), first.usage(0, 1)]);
  await first.close();
  const offsets: number[] = [];
  const reader = log.reader.bind(log);
  vi.spyOn(log, 'reader').mockImplementation(() => {
    const real = reader();
    return {
      close: () => real.close(),
      poll(cursors, ...rest) {
        offsets.push(...cursors.map(({ offset }) => offset));
        return real.poll(cursors, ...rest);
      },
    };
  });
  expect(await start(log, folder).timesOf({ workload: 'w7' })).toEqual(TIMES_OF_W7);
  expect(offsets.filter((offset) => offset > 0 && offset < 150)).toEqual([]);
});

test.for([
  ['deleted', (path: string) => rm(path)],
  ['cut short', (path: string) => truncate(path, 100)],
  ['full of zeros', (path: string) => writeFile(path, Buffer.alloc(50_000))],
] as const)('a file that is %s is copied again, by two gateways that share the folder', async ([, damage]) => {
  const [log, folder] = [await filledLog(), await newFolder()];
  const gateways = [start(log, folder), start(log, folder)];
  for (const { timesOf } of gateways) await timesOf({});
  const files = join(folder, 'index', 'history');
  await damage(join(files, String((await readdir(files))[1])));
  for (const { timesOf } of [...gateways, start(log, folder)])
    expect(await timesOf({ workload: 'w7' })).toEqual(TIMES_OF_W7);
});

test('the files of another cell of the same name are not served', async () => {
  const folder = await newFolder();
  const old = start(await filledLog('x'), folder);
  expect(await old.timesOf({ workload: 'x7' })).toEqual(TIMES_OF_W7);
  await old.close();
  const { timesOf } = start(await filledLog(), folder);
  expect([await timesOf({ workload: 'x7' }), await timesOf({ workload: 'w7' })]).toEqual([[], TIMES_OF_W7]);
});

test('a folder that cannot be written is a 503 that names the setting, until it can', async () => {
  const path = join(await newFolder(), 'file');
  await writeFile(path, '');
  const { timesOf } = start(await filledLog(), path);
  await expect(timesOf({})).rejects.toMatchObject({ status: 503, message: expect.stringContaining('BERTH_DATA_DIR') });
  await rm(path);
  expect(await timesOf({ workload: 'w7' })).toEqual(TIMES_OF_W7);
});

test('an embedded cell drops old history and its files, and keeps usage for longer', async () => {
  const folder = await newFolder();
  let now = 0;
  const clock: Clock = { ...systemClock, now: () => now };
  const log = new MemoryLog({ clock, store: await openLedgerStore(folder) });
  onTestFinished(() => log.close());
  const first = start(await fill(log), folder);
  const { items } = await first.usage(0, EVENTS);
  await first.timesOf({});
  await first.close();

  now = 400 * DAY_MS;
  const second = start(await fill(log, now), folder);
  expect(await second.timesOf({ workload: 'w7' })).toEqual(TIMES_OF_W7.map((time) => now + time));
  expect((await second.usage(0, EVENTS)).items).toEqual(items);
  expect((await readdir(join(folder, 'index', 'history'))).filter((name) => name.startsWith('0-'))).toEqual([]);
  await second.close();

  now = 431 * DAY_MS;
  const third = start(await fill(log, now), folder);
  expect((await third.usage(0, now)).from).toBe(iso(400 * DAY_MS));
});
