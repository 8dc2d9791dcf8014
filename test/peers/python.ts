import { join } from 'node:path';
import { execa } from 'execa';
import { cached } from '../../deploy/local/cache.ts';

const INSTALL_TIMEOUT_MS = 600_000;

/** The interpreter of the cached environment of that name, which holds these packages from PyPI. */
export async function obtainPython(name: string, packages: readonly string[]): Promise<string> {
  const environment = await cached(name, async (directory) => {
    const run = execa({ timeout: INSTALL_TIMEOUT_MS });
    await run`python3 -m venv ${directory}`;
    await run`${join(directory, 'bin', 'pip')} install --quiet ${packages}`;
  });
  return join(environment, 'bin', 'python');
}
