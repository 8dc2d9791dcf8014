import { randomBytes } from 'node:crypto';
import { mkdtemp, readFile, rm, stat, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { FatalError, systemClock } from '@berth/base';
import { execaNode } from 'execa';
import { open } from 'lmdb';
import { afterEach, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { CONTRACT_PARTITIONS, describeLogContract } from '../testing/log-contract.fixture.ts';
import { at, NEVER_ABORTED, readToEnd, record, values } from '../testing/records.fixture.ts';
import { type LedgerStore, openLedgerStore, snapshotLedgerStore } from './lmdb-store.ts';
import { MemoryLog } from './memory-log.ts';

const COMMIT_LOOP = fileURLToPath(new URL('commit-loop.fixture.ts', import.meta.url));

let directory: string;

beforeEach(async () => {
  directory = await mkdtemp(join(tmpdir(), 'berth-ledger-'));
});
afterEach(() => rm(directory, { recursive: true, force: true }));

async function openLog(partitions = 1): Promise<MemoryLog> {
  return new MemoryLog({ clock: systemClock, partitions, store: await openLedgerStore(directory) });
}

describe('the in-process log with a store', () => {
  describeLogContract(() => openLog(CONTRACT_PARTITIONS));
});

it('makes a folder that only its owner can enter', async () => {
  const folder = join(directory, 'cell');
  await (await openLedgerStore(folder)).close();
  expect((await stat(folder)).mode & 0o777).toBe(0o700);
});

it('reopens with the latest record of each undeleted key, at the same offsets', async () => {
  const longKey = 'k'.repeat(8000);
  const before = await openLog();
  const writer = await before.writer();
  await writer.commit([record('ledger', '1', 'a'), record('ledger', '2', longKey), record('ledger', '3', 'b')]);
  await writer.commit([record('ledger', '', 'a'), record('ledger', null, 'b')]);
  await before.close();

  const after = await openLog();
  expect(await readToEnd(after, at('ledger'))).toEqual([
    { offset: 1, key: Buffer.from(longKey), value: Buffer.from('2') },
    { offset: 3, key: Buffer.from('a'), value: Buffer.alloc(0) },
  ]);
  expect(await (await after.writer()).commit([record('ledger', 'next')])).toEqual(at('ledger', 5));
  await after.close();
});

it('reopens other topics empty at their old end offsets, even when asked for fewer partitions', async () => {
  const before = await openLog(3);
  await before.append([record('requests', 'a', null), record('requests', 'b', null)]);
  await before.close();

  const after = await openLog(1);
  expect(await after.endOffsets('requests')).toEqual([2, 0, 0]);
  expect(await after.reader().poll([at('requests')], 0, NEVER_ABORTED)).toMatchObject([
    { records: [], next: 2, expired: 2, caughtUp: true },
  ]);
  await after.close();
});

it('shows nothing of a commit until it is stored', async () => {
  const store = await openLedgerStore(directory);
  const endsWhenStored: number[][] = [];
  const watched: LedgerStore = {
    load: () => store.load(),
    close: (ends) => store.close(ends),
    async save(change) {
      await store.save(change);
      endsWhenStored.push(await log.endOffsets('results'));
    },
  };
  const log = new MemoryLog({ clock: systemClock, store: watched });
  await (await log.writer()).commit([record('results', 'answer'), record('ledger', 'change')]);
  expect([...endsWhenStored, await log.endOffsets('results')]).toEqual([[0], [1]]);
  await log.close();
});

it('refuses a second process, and after kill -9 reopens with every acknowledged commit intact', async () => {
  const committer = execaNode(COMMIT_LOOP, [directory], { nodeOptions: ['--import', 'tsx'], reject: false });
  onTestFinished(() => void committer.kill('SIGKILL'));
  await new Promise((resolve) => committer.stdout.once('data', resolve));
  const refusal = await openLedgerStore(directory).catch((error: unknown) => error);
  expect(refusal).toBeInstanceOf(FatalError);
  expect(String(refusal)).toContain(`in use by process ${committer.pid}`);
  committer.kill('SIGKILL');
  const acknowledged = Number((await committer).stdout.split('\n').at(-1));

  const log = await openLog();
  const [left, right] = values(await readToEnd(log, at('ledger'))).map(Number);
  expect(left).toBeGreaterThanOrEqual(acknowledged);
  expect([right, ...(await log.endOffsets('results'))]).toEqual([left, left]);
  await log.close();
});

it('refuses a newer format', async () => {
  const root = open({ path: join(directory, 'ledger.mdb') });
  await root.openDB({ name: 'meta', encoding: 'json' }).put('format', 2);
  await root.close();
  const opening = openLedgerStore(directory);
  await expect(opening).rejects.toThrow(FatalError);
  await expect(opening).rejects.toThrow('has format 2');
});

it("reports a directory that can't be used", async () => {
  await writeFile(join(directory, 'file'), '');
  const opening = openLedgerStore(join(directory, 'file', 'ledger'));
  await expect(opening).rejects.toThrow(FatalError);
  await expect(opening).rejects.toThrow(/can't open .*ledger.mdb/);
});

const flipBitIn = (text: string) => (bytes: Buffer) => {
  for (let at = bytes.indexOf(text); at >= 0; at = bytes.indexOf(text, at + 1)) bytes[at + text.length - 1] ^= 2;
  return bytes;
};

it.for<[string, (bytes: Buffer) => Buffer]>([
  ['cut in half', (bytes) => bytes.subarray(0, bytes.length / 2)],
  ['cut to nothing', () => Buffer.alloc(0)],
  ['overwritten at its start', (bytes) => bytes.fill('x', 0, 8192)],
  ['overwritten after its start', (bytes) => bytes.fill(0xff, 16_384)],
  ['changed by one bit of a record', flipBitIn('VCPU: 16')],
  ['changed by one bit of an end offset', flipBitIn('"results":[0')],
])('names a file that was %s, and leaves it as it is', async ([, damage]) => {
  const log = await openLog();
  const records = Array.from({ length: 500 }, (_, index) => record('ledger', 'VCPU: 16'.padEnd(200), `key-${index}`));
  await (await log.writer()).commit(records);
  await log.close();
  const path = join(directory, 'ledger.mdb');
  const damaged = damage(await readFile(path));
  await writeFile(path, damaged);

  await expect(openLedgerStore(directory)).rejects.toThrow(new RegExp(`${path} is damaged.*berth restore`));
  expect((await readFile(path)).equals(damaged)).toBe(true);
});

it('keeps the archives, and lets only a backup read a file that has lost a part of one', async () => {
  const log = await openLog();
  const writer = await log.writer();
  // The ledger's pages come from these, so that only the history lies at the end of the file.
  for (let count = 0; count < 20; count++) await writer.commit([record('ledger', 'x'.repeat(10_000), 'a')]);
  const events = Array.from({ length: 20 }, () => randomBytes(50_000).toString('hex'));
  for (const event of events) await writer.commit([record('history', event), record('ledger', 'last', 'a')]);
  await log.close();
  const reopened = await openLog();
  expect(values(await readToEnd(reopened, at('history')))).toEqual(events);
  await reopened.close();

  const path = join(directory, 'ledger.mdb');
  await truncate(path, (await stat(path)).size - 150_000);
  await expect(openLedgerStore(directory)).rejects.toThrow(/is damaged or cut short/);
  expect(values((await snapshotLedgerStore(directory)).load().ledger)).toEqual(['last']);
});
