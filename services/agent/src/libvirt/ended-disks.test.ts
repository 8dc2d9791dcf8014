import { readdir, writeFile } from 'node:fs/promises';
import { expect, it } from 'vitest';
import { temporaryFolder } from '../system/system.fixture.ts';
import { expireEndedDisks, keepEndedDisk } from './ended-disks.ts';

const DAY = 86_400_000;

it('keeps a disk for three days, unless the filesystem is short of room, and deletes no other file', async () => {
  const folder = await temporaryFolder();
  for (const day of [2, 3]) {
    await writeFile(`${folder}/disk`, '');
    await keepEndedDisk(folder, `${folder}/disk`, `berth-web-${day}`, day * DAY);
  }
  await writeFile(`${folder}/ended/rescued.qcow2`, '');

  await expireEndedDisks(folder, 5 * DAY, 0);
  expect(await readdir(`${folder}/ended`)).toEqual([`${3 * DAY}-berth-web-3.qcow2`, 'rescued.qcow2']);
  await expireEndedDisks(folder, 5 * DAY, 1.1);
  expect(await readdir(`${folder}/ended`)).toEqual(['rescued.qcow2']);
});
