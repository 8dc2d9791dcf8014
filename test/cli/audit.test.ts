import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { systemClock } from '@berth/base';
import { MemoryLog, openLedgerStore } from '@berth/transport';
import { expect, it } from 'vitest';
import { BOOT, berth, folderWith, HOST, up } from './berth.fixture.ts';

it('audits the data folder of an embedded cell while it runs, and fails once the folder is damaged', async () => {
  const env = { BERTH_DATA_DIR: await folderWith() };
  const cell = await up(env);
  const provider = 'h\u202e1';
  await cell.post([{ ...HOST, provider }, BOOT, { ...HOST, provider, inventory: { VCPU: 2 } }]);
  const healthy = await berth(['audit'], { env });
  expect(healthy.stdout).toMatch(/^flagged +capacity: h\\u202e1 has given out 3 VCPU of 2$/m);
  expect(healthy.stdout).toMatch(
    /the state after commit \d+ was checked\ncommits +\d+ could not be judged one by one, as/,
  );
  expect(healthy).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/0 violations, 1 flagged$/) });

  await cell.stop();
  const log = new MemoryLog({
    clock: systemClock,
    store: await openLedgerStore(join(env.BERTH_DATA_DIR, 'berth')),
  });
  await log.append([{ topic: 'ledger', key: '["workload","web"]', value: null }]);
  await log.close();
  const damaged = await berth(['audit', '--json'], { env });
  expect(damaged.exitCode).toBe(1);
  expect(JSON.parse(damaged.stdout).violations).toMatchObject([{ rule: 'integrity' }]);
});

it('fails on a folder that holds no cell, and leaves it empty', async () => {
  const folder = await folderWith();
  expect(await berth(['audit', '--data-dir', folder])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/^can't read the ledger in /),
  });
  expect(await readdir(folder)).toEqual([]);
});
