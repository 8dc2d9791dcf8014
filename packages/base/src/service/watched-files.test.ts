import { mkdir, mkdtemp, readFile, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { watchFiles } from './watched-files.ts';

/** The file lies behind a link to its folder, as in a Kubernetes volume. */
async function start() {
  const folder = await mkdtemp(join(tmpdir(), 'berth-watch-'));
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => vi.useRealTimers() && rm(folder, { recursive: true }));
  async function swapTo(content: string) {
    await mkdir(join(folder, content));
    await writeFile(join(folder, content, 'file'), content);
    await symlink(content, join(folder, 'next'));
    await rename(join(folder, 'next'), join(folder, 'data'));
  }
  await swapTo('first');
  const path = join(folder, 'data', 'file');
  const errors = [];
  const logger = pino({ level: 'error' }, { write: (line) => void errors.push(JSON.parse(line).cause) });
  const load = async () => (await readFile(path, 'utf8')) || Promise.reject(new Error('empty'));
  const watched = await watchFiles([path], load, { logger, signal: new AbortController().signal });
  /** Returns the value after each of so many checks. */
  async function check(times: number) {
    const values = [];
    while (values.length < times) {
      vi.advanceTimersByTime(2000);
      while (vi.getTimerCount() === 0) await new Promise(setImmediate);
      values.push(watched.current);
    }
    return values;
  }
  return { path, errors, swapTo, check };
}

test('a swapped link is followed at the second check', async () => {
  const { swapTo, check } = await start();
  await swapTo('other');
  expect(await check(2)).toEqual(['first', 'other']);
});

test('a file is not loaded while it is being written', async () => {
  const { path, check } = await start();
  await writeFile(path, 'half');
  expect(await check(1)).toEqual(['first']);
  await writeFile(path, 'half and half');
  expect(await check(2)).toEqual(['first', 'half and half']);
});

test('a broken or missing file keeps the last value, and each cause is logged once', async () => {
  const { path, errors, check } = await start();
  await writeFile(path, '');
  expect(await check(3)).toEqual(Array(3).fill('first'));
  await rm(path);
  expect(await check(3)).toEqual(Array(3).fill('first'));
  await writeFile(path, 'mended');
  expect(await check(2)).toEqual(['first', 'mended']);
  expect(errors).toEqual(['empty', expect.stringContaining('ENOENT')]);
});
