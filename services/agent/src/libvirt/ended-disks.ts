// The local disks of guests that ended without a release, such as by a power-off or a crash. The cell has given their
// space to others, so they are kept only for a while, and only while the filesystem has room.
import { mkdir, rename, rm, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { readNames } from '@berth/compute-reporter';

const KEPT_MS = 3 * 86_400_000;
const MIN_FREE_SHARE = 0.1;

const folderIn = (diskFolder: string): string => join(diskFolder, 'ended');

/** Returns its new path, whose name begins with the time. */
export async function keepEndedDisk(diskFolder: string, disk: string, name: string, now: number): Promise<string> {
  const path = join(folderIn(diskFolder), `${now}-${name}.qcow2`);
  await mkdir(folderIn(diskFolder), { recursive: true, mode: 0o700 });
  await rename(disk, path);
  return path;
}

/** Deletes the oldest first. */
export async function expireEndedDisks(diskFolder: string, now: number, minFreeShare = MIN_FREE_SHARE): Promise<void> {
  const folder = folderIn(diskFolder);
  for (const name of (await readNames(folder)).filter((each) => /^\d+-berth-.*\.qcow2$/.test(each))) {
    const { bavail, blocks } = await statfs(folder);
    if (now - Number.parseInt(name, 10) < KEPT_MS && bavail >= minFreeShare * blocks) return;
    await rm(join(folder, name), { force: true });
  }
}
