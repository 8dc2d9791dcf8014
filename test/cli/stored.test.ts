import { readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Entity } from '@berth/state';
import { readBackupFile } from '@berth/state/backup';
import { expect, test } from 'vitest';
import { expectStoredCell, storedDataFolder, storedFile } from '../stored/stored.fixture.ts';
import { berth, folderWith, up } from './berth.fixture.ts';

const TYPES_OF_FORMAT_1: Array<Entity['type']> = [
  'provider',
  'condition',
  'capabilities',
  'aggregate',
  'membership',
  'policy',
  'workload',
  'instance',
  'wait',
  'window',
  'receipts',
];

test('the stored cell of format 1 has every type of record', async () => {
  const { entities } = await readBackupFile(storedFile('backup.jsonl'));
  expect(new Set(entities.map(({ type }) => type))).toEqual(new Set(TYPES_OF_FORMAT_1));
});

test('a data folder of format 1 opens, and can be backed up while it serves', async () => {
  const env = { BERTH_DATA_DIR: await storedDataFolder() };
  const file = join(env.BERTH_DATA_DIR, 'backup.jsonl');
  await expectStoredCell((await up(env)).url, 'folder');

  expect((await berth(['backup', file], { env })).stdout).toMatch(/^backed up 5 providers and 6 workloads/);
  expect((await stat(file)).mode & 0o777).toBe(0o600);
});

test('a backup of format 1 is restored into a new data folder, and only once', async () => {
  const env = { BERTH_DATA_DIR: await folderWith() };
  const restore = () => berth(['restore', storedFile('backup.jsonl'), '--json'], { env });
  expect(JSON.parse((await restore()).stdout)).toMatchObject({ providers: 5, workloads: 5 });
  expect(await restore()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('it has state') });
  await expectStoredCell((await up(env)).url, 'folder');
  expect(await berth(['audit'], { env })).toMatchObject({ exitCode: 0 });
});

test.for<[string, (text: string) => string]>([
  ['is empty', () => ''],
  ['was cut short', (text) => text.split('\n').slice(0, -2).join('\n')],
  ['lost a line', (text) => text.slice(text.indexOf('\n') + 1)],
  ['was edited', (text) => text.replace('"VCPU":2', '"VCPU":1')],
])('a backup that %s is refused', async ([, damage]) => {
  const file = join(await folderWith(), 'backup.jsonl');
  await writeFile(file, damage(await readFile(storedFile('backup.jsonl'), 'utf8')));
  await expect(readBackupFile(file)).rejects.toThrow('cut short or changed');
});
