import { readFile, readlink, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { startVirtualCluster } from '@berth/simulator';
import { readBackupFile, takeSnapshot, writeBackupFile } from '@berth/state/backup';
import { expect, onTestFinished, test } from 'vitest';
import { NEVER_ABORTED } from '../../packages/transport/src/testing/records.fixture.ts';
import { folderWith } from '../cli/berth.fixture.ts';

/** Writes a backup whose lines are longer than one read buffer and contain Unicode line separators. */
async function backUp() {
  const cluster = await startVirtualCluster();
  onTestFinished(() => cluster.stop());
  const boot = { type: 'boot', resources: { VCPU: 1 }, wait: true, spec: 'ü\u2028\u2029'.repeat(8000) };
  for (const workload of ['a', 'b', 'c'])
    expect(await cluster.sendOne({ ...boot, workload })).toMatchObject({ status: 'waiting' });
  const [snapshot, file] = [await takeSnapshot(cluster.log, NEVER_ABORTED), join(await folderWith(), 'backup')];
  await writeBackupFile(file, snapshot);
  return { snapshot, file };
}

test.for<[string, (text: string) => string]>([
  ['as it was written', (text) => text],
  ['with a BOM and CRLF', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ['with blank lines, and no last line break', (text) => text.trimEnd().replaceAll('\n', '\n \n')],
])('a backup is read back %s', async ([, vary]) => {
  const { snapshot, file } = await backUp();
  await writeFile(file, vary(await readFile(file, 'utf8')));
  expect(await readBackupFile(file)).toEqual(snapshot);
});

test('a backup replaces a plain file, but never a link or a stream', async () => {
  const { snapshot, file } = await backUp();
  const link = `${file}.link`;
  await symlink(file, link);
  await writeBackupFile(file, snapshot);
  for (const path of [link, '-']) await expect(writeBackupFile(path, snapshot)).rejects.toThrow('plain file');
  expect(await readlink(link)).toBe(file);
});
