// Reads sysfs. A missing file or folder reads as empty, because kernels differ and devices can disappear.
import { readdir, readFile } from 'node:fs/promises';

export async function readNames(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(whenAbsent([]))).sort();
}

export async function readText(file: string): Promise<string> {
  return (await readFile(file, 'utf8').catch(whenAbsent(''))).trim();
}

/** Returns the subfolders whose names match, sorted by the number that the pattern captures. */
export async function numberedFolders(parent: string, pattern: RegExp): Promise<{ number: number; folder: string }[]> {
  return (await readNames(parent))
    .filter((name) => pattern.test(name))
    .map((name) => ({ number: Number(name.replace(pattern, '$1')), folder: `${parent}/${name}` }))
    .sort((left, right) => left.number - right.number);
}

function whenAbsent<Empty>(empty: Empty): (error: NodeJS.ErrnoException) => Empty {
  return (error) => {
    if (error.code === 'ENOENT') return empty;
    throw error;
  };
}
