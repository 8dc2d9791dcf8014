import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RedisView, ViewUnavailable } from '@berth/transport';
import { execa } from 'execa';
import { pino } from 'pino';
import { beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { type LocalRedis, startRedis } from '../../deploy/local/redis.ts';
import { keyNames, noticeChannel } from '../../packages/transport/src/redis/keys.ts';
import {
  commit,
  describeViewContract,
  expectReadsToFail,
  headAt,
  recordNotices,
  row,
  TABLES,
  WAIT_OPTIONS,
} from '../../packages/transport/src/testing/view-contract.fixture.ts';
import { sendToRedis } from '../harness/redis-commands.ts';
import { uniqueCellName } from '../harness/running-cell.ts';
import { describeWithOwnRedis, describeWithServers, servers } from './servers.ts';

const CELL = 'cell';
const logger = pino({ level: 'silent' });

function openView(url: string, cell = CELL): RedisView {
  const view = new RedisView({ url, cell, logger });
  onTestFinished(() => view.close());
  return view;
}

describeWithServers('the view in the shared Redis', () => {
  describeViewContract(() => {
    const { redisUrl: url } = servers();
    const cell = uniqueCellName();
    onTestFinished(async () => void (await sendToRedis(url, 'UNLINK', ...keyNames(cell))));
    return new RedisView({ url, cell, logger });
  });
});

describeWithOwnRedis('the view in a Redis that misbehaves', () => {
  let directory: string;
  let redis: LocalRedis;
  let view: RedisView;

  beforeEach(async () => {
    directory = await mkdtemp(join(tmpdir(), 'berth-view-'));
    redis = await startRedis({ directory });
    view = openView(redis.url);
    await view.reset(headAt(0));
    await view.write(
      headAt(0),
      headAt(1),
      TABLES.map((table) => row(table, 'a')),
    );
    return async () => {
      await redis.stop('SIGKILL');
      await rm(directory, { recursive: true });
    };
  });

  async function expectMissing(): Promise<void> {
    expect(
      await view.write(
        headAt(1),
        headAt(2),
        TABLES.map((table) => row(table, 'b')),
      ),
    ).toBe(false);
    expect(await view.head()).toBeUndefined();
    await expectReadsToFail(view, /missing/);
  }

  async function expectUnreachable(unreachable: RedisView): Promise<void> {
    const calls = [unreachable.head(), unreachable.reset(headAt(1)), unreachable.write(headAt(1), headAt(1), [])];
    await Promise.all([
      ...calls.map((call) => expect(call).rejects.toThrow(ViewUnavailable)),
      expectReadsToFail(unreachable, /Redis at 127\.0\.0\.1:\d+ is away/),
    ]);
  }

  it('uses only its own keys, which share a hash tag, and is invisible to another cell', async () => {
    const keys = (await sendToRedis(redis.url, 'KEYS', '*')) as string[];
    expect(keys.sort()).toEqual(keyNames(CELL).sort());
    for (const key of keys) expect(key).toContain(`{${CELL}}`);
    expect(await openView(redis.url, 'other').head()).toBeUndefined();
  });

  it('is missing after a flush, until it is reset', async () => {
    await sendToRedis(redis.url, 'FLUSHALL');
    await expectMissing();
    await view.reset(headAt(5));
    expect(await view.head()).toEqual(headAt(5));
  });

  it('takes the view of an earlier release for missing, and deletes all of it at a reset', async () => {
    await sendToRedis(redis.url, 'FLUSHALL');
    await sendToRedis(redis.url, 'HSET', `berth:{${CELL}}:head`, 'generation', 'old', 'complete', 'true', 'keys', '5');
    for (const table of ['entities', 'assignments', 'roots', 'providers'])
      await sendToRedis(redis.url, 'HSET', `berth:{${CELL}}:${table}`, 'a', '{}');
    await expectMissing();
    await view.reset(headAt(5));
    expect(await sendToRedis(redis.url, 'KEYS', '*')).toEqual([`berth:{${CELL}}:head`]);
  });

  it.each(keyNames(CELL))('is missing once %s is deleted', async (key) => {
    await sendToRedis(redis.url, 'DEL', key);
    await expectMissing();
  });

  it('keeps working after Redis flushes its scripts', async () => {
    await view.head();
    await sendToRedis(redis.url, 'SCRIPT', 'FLUSH');
    expect(await view.head()).toEqual(headAt(1));
  });

  it('stays as it was when Redis has no memory for a write', async () => {
    await sendToRedis(redis.url, 'CONFIG', 'SET', 'maxmemory', '1');
    await expect(view.write(headAt(1), headAt(2), [row('providers', 'a', null)])).rejects.toThrow(
      /too small for the view.*OOM/,
    );
    await sendToRedis(redis.url, 'CONFIG', 'SET', 'maxmemory', '0');
    expect(await view.get([['providers', 'a']])).toEqual({ head: headAt(1), rows: ['value of a'] });
  });

  it('is missing after a write that failed midway', async () => {
    await sendToRedis(redis.url, 'SET', `berth:{${CELL}}:providers:order`, 'not a sorted set');
    await expect(view.write(headAt(1), headAt(2), [row('providers:order', 'b')])).rejects.toThrow(ViewUnavailable);
    await expectMissing();
  });

  it('fails while Redis is down, then shows the old dump that Redis restarts with', async () => {
    await sendToRedis(redis.url, 'SAVE');
    await view.write(headAt(1), headAt(2), []);
    await redis.stop('SIGKILL');
    const latecomer = openView(redis.url);
    await Promise.all([expectUnreachable(view), expectUnreachable(latecomer)]);
    redis = await startRedis({ directory, port: redis.port });
    for (const each of [view, latecomer]) await expect.poll(() => each.head(), WAIT_OPTIONS).toEqual(headAt(1));
    expect(await view.write(headAt(2), headAt(3), [])).toBe(false);
  });

  it('fails while Redis hangs, and works again when it resumes', async () => {
    process.kill(redis.pid, 'SIGSTOP');
    await Promise.all([expectUnreachable(view), expectUnreachable(openView(redis.url))]);
    process.kill(redis.pid, 'SIGCONT');
    await expect.poll(() => view.head(), WAIT_OPTIONS).toEqual(headAt(1));
  });

  it('reports a wrong password without showing it', async () => {
    await sendToRedis(redis.url, 'CONFIG', 'SET', 'requirepass', 'right');
    const refused = openView(`redis://:hunter2@127.0.0.1:${redis.port}`);
    expect(refused.name).toBe(`Redis at 127.0.0.1:${redis.port}`);
    const { message } = (await refused.head().catch((error: unknown) => error)) as Error;
    expect(message).toContain('WRONGPASS');
    expect(message).not.toContain('hunter2');
    expect(await openView(`redis://:right@127.0.0.1:${redis.port}`).head()).toEqual(headAt(1));
  });

  it('subscribes only while someone watches', async () => {
    const channels = (): Promise<unknown> => sendToRedis(redis.url, 'PUBSUB', 'CHANNELS');
    expect(await channels()).toEqual([]);
    const { end } = await recordNotices(view);
    expect(await channels()).toEqual([noticeChannel(CELL)]);
    end();
    await expect.poll(channels, WAIT_OPTIONS).toEqual([]);
  });

  it('tells watchers when change notices may have been missed, then delivers those of other writers', async () => {
    const { notices } = await recordNotices(view);
    await sendToRedis(redis.url, 'CLIENT', 'KILL', 'TYPE', 'pubsub');
    await vi.waitFor(() => expect(notices).toEqual([undefined]), WAIT_OPTIONS);
    await commit(openView(redis.url), [row('usage', 'a')]);
    await vi.waitFor(() => expect(notices).toEqual([undefined, ['a']]), WAIT_OPTIONS);
  });

  it.each([
    ['up', () => {}],
    ['away', () => redis.stop('SIGKILL')],
    ['hung', () => process.kill(redis.pid, 'SIGSTOP')],
  ])('lets Node exit after it is closed while Redis is %s', async (_state, disturb) => {
    await disturb();
    const program = `
      import { RedisView } from '@berth/transport';
      import { pino } from 'pino';
      const open = () => new RedisView({ url: '${redis.url}', cell: 'cell', logger: pino() });
      const [unused, used] = [open(), open()];
      for (const view of [unused, used]) view.watch(() => {});
      await unused.close();
      await used.head().catch(() => {});
      await used.close();
      await used.close();
      used.watch(() => {});`;
    const options = ['--import=tsx', '--input-type=module', '--eval', program];
    const run = await execa(process.execPath, options, { all: true, timeout: 60_000 });
    expect(run).toMatchObject({ exitCode: 0, all: '' });
  });
});
