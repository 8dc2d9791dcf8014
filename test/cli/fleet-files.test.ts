import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BOOT, berth, emptyCell, folderWith } from './berth.fixture.ts';

const utf16 = (text: string): Buffer => Buffer.from(`\ufeff${text}`, 'utf16le');

test('a folder is compared, applied and exported, and harm needs --force', async () => {
  const { run, post, get, url } = await emptyCell();
  const folder = await folderWith({
    'hosts.csv': utf16('Name\tCPUs\tMemory\r\nh1\t4\t16G\r\n'),
    'tenants.yaml': '- {type: tenant.set, tenant: ml, limit: {MEMORY_MB: 1T}}',
    'README.md': 'Not a message.',
  });
  expect(await run('diff', folder)).toMatchObject({ exitCode: 4, stdout: expect.stringContaining('MEMORY_MB: 16G') });
  expect(await run('apply', folder)).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('2 added') });
  await post({ ...BOOT, spec: { password: 'secret' } });
  expect(await (await fetch(`${url}/v1/records`)).text()).not.toContain('secret');
  const input = (await run('export --format csv')).stdout;
  expect(await berth(['diff', '-', '--url', url], { input })).toMatchObject({ exitCode: 0 });

  await writeFile(join(folder, 'hosts.csv'), 'name,cpus,memory\nh1,2,16G\n');
  const heldBack = await run('apply --json', folder);
  expect(heldBack.exitCode).toBe(3);
  expect(JSON.parse(heldBack.stdout)).toMatchObject({
    applied: false,
    changes: [{ action: 'change', name: 'h1', fields: [{ field: 'inventory.VCPU', from: 4, to: 2 }] }],
    harms: [{ kind: 'capacity' }],
  });
  expect((await run('apply --force', folder)).exitCode).toBe(0);
  expect((await get('/v1/history?provider=h1')).items).toMatchObject([
    { type: 'provider.added', request: 'fleet.apply' },
    { type: 'placed' },
    { type: 'provider.inventory', asked: { inventory: { VCPU: { total: 2 } } } },
  ]);
});
