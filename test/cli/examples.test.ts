import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { berth, folderWith, up } from './berth.fixture.ts';

const statusesIn = (stdout: string): string[] => stdout.match(/^[a-z]+/gm) ?? [];

test('the sample boots are placed on the sample fleet', async () => {
  const { stdout } = await berth(['simulate', 'examples/fleet.yaml', 'examples/boot.yaml']);
  expect(statusesIn(stdout)).toEqual([...Array(5).fill('applied'), 'placed', 'placed']);
});

test('the sample boots are placed with this machine as the only host, as on the stack', async () => {
  const { url, get } = await up({ BERTH_DATA_DIR: await folderWith() }, '--report-this-machine');
  await expect
    .poll(() => get('/v1/providers'), { timeout: 50_000 })
    .toMatchObject({ items: [{ provider: hostname() }] });
  const { stdout } = await berth(['send', 'examples/boot.yaml', '--url', url]);
  expect(statusesIn(stdout)).toEqual(['placed', 'placed']);
});

test('the sample scenario meets its expectations', async () => {
  expect(await berth(['simulate', 'examples/preemption.yaml'])).toMatchObject({ exitCode: 0, stderr: '' });
});
