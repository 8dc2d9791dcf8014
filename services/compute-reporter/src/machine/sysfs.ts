import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

/** Reads a folder of sysfs. A missing file reads as empty, because kernels differ and devices can disappear. */
export class SysfsFolder {
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
  }

  folder(name: string): SysfsFolder {
    return new SysfsFolder(join(this.#path, name));
  }

  async names(): Promise<string[]> {
    return (await readdir(this.#path).catch(whenAbsent([]))).sort();
  }

  async text(name: string): Promise<string> {
    return (await readFile(join(this.#path, name), 'utf8').catch(whenAbsent(''))).trim();
  }

  /** Returns the subfolders whose names match, sorted by the number that the pattern captures. */
  async numbered(pattern: RegExp): Promise<Array<{ number: number; folder: SysfsFolder }>> {
    return (await this.names())
      .filter((name) => pattern.test(name))
      .map((name) => ({ number: Number(name.replace(pattern, '$1')), folder: this.folder(name) }))
      .sort((left, right) => left.number - right.number);
  }
}

function whenAbsent<Empty>(empty: Empty): (error: NodeJS.ErrnoException) => Empty {
  return (error) => {
    if (error.code === 'ENOENT') return empty;
    throw error;
  };
}
