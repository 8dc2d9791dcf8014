import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';

/**
 * The folder of that name in the user's cache, filled first if it is not there. It is filled under a name of its
 * own and then published by a link, so an interrupted or concurrent install is never seen half done. A rename
 * would not do: a conda environment can't be moved.
 */
export async function cached(name: string, fill: (directory: string) => Promise<void>): Promise<string> {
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
