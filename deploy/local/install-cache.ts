import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';

/**
 * Returns the folder of that name in the user's cache, calling `fill` first if it doesn't exist. The folder is filled
 * under a temporary name and then published by a symlink, so an interrupted or concurrent install is never seen half
 * done. A rename would not work, because a conda environment can't be moved.
 */
export async function cachedInstall(name: string, fill: (directory: string) => Promise<void>): Promise<string> {
  const cache = resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'berth');
  const published = join(cache, name);
  if (existsSync(published)) return published;
  console.error(`Installing ${name} into ${cache} (only this once)`);
  await mkdir(cache, { recursive: true });
  const directory = await mkdtemp(`${published}.`);
  try {
    await fill(directory);
    await symlink(basename(directory), published);
  } catch (error) {
    await rm(directory, { recursive: true, force: true });
    const installedByAnother = existsSync(published);
    if (!installedByAnother) throw error;
  }
  return published;
}
