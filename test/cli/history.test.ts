import type { HistoryEvent, Result } from '@berth/api';
import { expect, test } from 'vitest';
import { berth, emptyCell, folderWith, HOST, parseLines, up } from './berth.fixture.ts';

const boot = (workload: string) => ({ type: 'boot', workload, tenant: '=acme', resources: { VCPU: 1 } });

test('after kill -9, the history and usage of an embedded cell agree with its ledger', async () => {
  const variables = { BERTH_DATA_DIR: await folderWith() };
  const first = await up(variables);
  await first.post({ ...HOST, inventory: { VCPU: 1e6 } });
  const [placed, released]: Result[] = await first.post([boot('web'), { type: 'release', workload: 'web' }]);
  let answered = 0;
  const callers = Array.from({ length: 8 }, async (_, caller) => {
    for (let number = 0; await first.post(boot(`w${caller}-${number}`)).catch(() => undefined); number++)
      if (++answered === 200) void first.stop('SIGKILL');
  });
  await Promise.all([...callers, first.exited]);

  const { url, get } = await up(variables);
  const run = async (...words: string[]) =>
    (await berth(words, { env: { BERTH_URL: url, TZ: 'Asia/Tokyo' } })).stdout as string;
  const events = parseLines(await run('history', '--provider', 'h1', '--from', '1h', '--json')) as HistoryEvent[];
  const running = events.filter(({ type, workload }) => type === 'placed' && workload !== 'web');
  const { items } = await get('/v1/workloads?limit=1000');
  expect(running.map(({ workload }) => workload).sort()).toEqual(items.map(({ workload }: Result) => workload));

  const to = Date.now();
  const webMs = Date.parse(released.time) - Date.parse(placed.time);
  const hours = running.reduce((sum, { time }) => sum + to - Date.parse(time), webMs) / 3_600_000;
  const end = new Date(to).toISOString();
  expect(await run('usage', '--from', 'yesterday', '--to', end, '--csv')).toContain(`\r\n'=acme,VCPU,${hours},`);
  expect(await run('usage')).toMatch(/^Resource-hours from .* to .*\nTENANT +CLASS +HOURS\n=acme +cpus +\d+\.\d{3}$/);
  expect((await run('history', 'web', '--last', '1')).split('\n')[1]).toBe(
    `${released.time.slice(0, 19)}Z  released  web  =acme   operator  #0 on h1`,
  );
});

test('the table of usage counts whole GPUs and gigabytes', async () => {
  const { run, post } = await emptyCell();
  const resources = { MEMORY_MB: 1024e6, GPU_MILLI: 1000e6 };
  await post({ ...HOST, inventory: resources });
  const placed: Result = await post({ ...boot('big'), resources });
  const released: Result = await post({ type: 'release', workload: 'big' });
  const hours = ((Date.parse(released.time) - Date.parse(placed.time)) / 3.6).toFixed(3);
  expect((await run('usage')).stdout).toMatch(new RegExp(`gpus +${hours}\\n=acme +memory \\(G\\) +${hours}$`));
});
