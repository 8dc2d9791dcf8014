import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readdir, rm, symlink, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { cachedInstall } from '../../deploy/local/install-cache.ts';
import { startKafka } from '../../deploy/local/kafka.ts';
import { LOOPBACK } from '../../deploy/local/loopback.ts';
import { obtainProgram } from '../../deploy/local/programs.ts';
import { startRedis } from '../../deploy/local/redis.ts';
import { describeWithOwnRedis, describeWithOwnServers } from './servers.ts';

const WAIT_OPTIONS = { timeout: 100_000, interval: 50 };
const SERVICES = ['placement-state', 'scheduler', 'gateway', 'compute-reporter'];

// Replaces dist/berth.js. It logs its settings, and whether Redis was still up when it was stopped.
const FAKE_BERTH = `
  import { connect } from 'node:net';
  const log = (msg) => console.error(JSON.stringify({ level: 30, msg }));
  const { BERTH_REDIS_URL, BERTH_PORT, BERTH_CELL } = process.env;
  process.on('SIGTERM', () => connect(new URL(BERTH_REDIS_URL).port, '${LOOPBACK}', () => {
    log('stopped before Redis');
    process.exit();
  }));
  setInterval(() => {}, 60_000);
  log('pid ' + process.pid + ', port ' + BERTH_PORT + ', cell ' + BERTH_CELL);
  log('ready');`;

let directory: string;

beforeEach(async () => {
  directory = await mkdtemp(join(tmpdir(), 'berth-local-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  return () => void vi.unstubAllEnvs();
});

function listens(port: number): Promise<boolean> {
  return new Promise((answer) => {
    const socket = connect(port, LOOPBACK, () => {
      socket.destroy();
      answer(true);
    });
    socket.on('error', () => answer(false));
  });
}

describe('the cache of installations', () => {
  beforeEach(() => void vi.stubEnv('XDG_CACHE_HOME', directory));

  it('keeps nothing of an install that failed', async () => {
    await expect(cachedInstall('tool', () => Promise.reject(new Error('cut off')))).rejects.toThrow('cut off');
    expect(await readdir(join(directory, 'berth'))).toEqual([]);
  });

  it('keeps one of two concurrent installs, and installs no more after that', async () => {
    const fill = vi.fn((empty: string) => writeFile(join(empty, 'file'), ''));
    const paths = await Promise.all([cachedInstall('tool', fill), cachedInstall('tool', fill)]);
    paths.push(await cachedInstall('tool', fill));
    expect(paths.map((path) => existsSync(join(path, 'file')))).toEqual([true, true, true]);
    expect(fill).toHaveBeenCalledTimes(2);
    const [link, ...installs] = (await readdir(join(directory, 'berth'))).sort();
    expect([link, installs.length]).toEqual(['tool', 1]);
  });

  it("says what to install when a program can't be found or downloaded", async () => {
    vi.stubEnv('PATH', directory);
    await expect(obtainProgram('redis-server')).rejects.toThrow('apt-get install redis-server');
  });
});

describeWithOwnRedis('a local server', () => {
  it('that exits at start-up fails with the end of its log', async () => {
    const first = await startRedis({ directory });
    onTestFinished(async () => void (await first.stop()));
    await expect(startRedis({ directory, port: first.port })).rejects.toThrow(/before it was ready.*in use/s);
  });
});

describeWithOwnServers('a local Kafka', () => {
  it('starts again on its directory and port after it was killed', async () => {
    const first = await startKafka({ directory });
    expect(await first.stop('SIGKILL')).toBe(137);
    expect(await listens(first.port)).toBe(false);
    const second = await startKafka({ directory, port: first.port });
    onTestFinished(async () => void (await second.stop('SIGKILL')));
    expect(await listens(first.port)).toBe(true);
  });
});

describeWithOwnServers('the stack', () => {
  /** Runs a copy of the script with FAKE_BERTH, as the leader of a process group like a shell's job. */
  async function startStack() {
    const temporary = join(directory, 'temporary');
    await Promise.all([mkdir(temporary), mkdir(join(directory, 'dist'))]);
    await cp('deploy/local', join(directory, 'deploy/local'), { recursive: true });
    await symlink(resolve('node_modules'), join(directory, 'node_modules'));
    await writeFile(join(directory, 'package.json'), '{"type": "module"}');
    await writeFile(join(directory, 'dist/berth.js'), FAKE_BERTH);
    const stack = execa(process.execPath, ['--import=tsx', 'deploy/local/stack.ts'], {
      cwd: directory,
      env: {
        TMPDIR: temporary,
        BERTH_PORT: '1',
        BERTH_CELL: 'inherited',
        NO_COLOR: '1',
        FORCE_COLOR: undefined,
      },
      detached: true,
      reject: false,
    });
    onTestFinished(() => void stack.kill('SIGKILL'));
    let output = '';
    stack.stdout.on('data', (chunk) => {
      output += chunk;
    });
    await vi.waitFor(() => expect(output).toContain('Ctrl-C stops everything'), WAIT_OPTIONS);
    const numberAfter = (pattern: string): number => Number(new RegExp(`${pattern}(\\d+)`).exec(output)?.[1]);
    const ports = [numberAfter('export BERTH_KAFKA_BROKERS=.*:'), numberAfter('export BERTH_REDIS_URL=.*:')];
    const serversListen = (): Promise<boolean[]> => Promise.all(ports.map(listens));
    const data = async (): Promise<string[]> => (await readdir(temporary)).filter((name) => name.startsWith('berth'));
    return { stack, numberAfter, serversListen, data };
  }

  it('runs every service, and at Ctrl-C stops them, then the servers, and removes the data', async () => {
    const { stack, numberAfter, serversListen, data } = await startStack();
    expect(await serversListen()).toEqual([true, true]);
    expect(await data()).toHaveLength(1);
    process.kill(-Number(stack.pid), 'SIGINT');
    const { exitCode, stdout } = await stack;
    expect(exitCode).toBe(0);
    for (const name of SERVICES) {
      const port = name === 'gateway' ? numberAfter('export BERTH_URL=.*:') : undefined;
      expect(stdout).toMatch(new RegExp(`\\(${name}\\): pid \\d+, port ${port}, cell undefined`));
      expect(stdout).toContain(`(${name}): stopped before Redis`);
    }
    expect(await serversListen()).toEqual([false, false]);
    expect(await data()).toEqual([]);
  });

  it('names a service that dies, stops the rest and fails', async () => {
    const { stack, numberAfter, serversListen } = await startStack();
    process.kill(numberAfter('\\(scheduler\\): pid '), 'SIGKILL');
    const { exitCode, stdout, stderr } = await stack;
    expect(exitCode).toBe(1);
    expect(stderr).toContain('scheduler exited with code 137');
    expect(stdout).toContain('(gateway): stopped before Redis');
    expect(await serversListen()).toEqual([false, false]);
  });

  it('leaves no server behind even after SIGKILL', async () => {
    const { stack, serversListen } = await startStack();
    stack.kill('SIGKILL');
    await expect.poll(serversListen, WAIT_OPTIONS).toEqual([false, false]);
  });
});
