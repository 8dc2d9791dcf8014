import { join } from 'node:path';
import { execa } from 'execa';
import { cachedInstall } from '../../deploy/local/install-cache.ts';

const INSTALL_TIMEOUT_MS = 600_000;

/** Returns the interpreter of a cached virtual environment that has these PyPI packages. */
export async function obtainPython(name: string, packages: readonly string[]): Promise<string> {
  const environment = await cachedInstall(name, async (directory) => {
    const run = execa({ timeout: INSTALL_TIMEOUT_MS });
    await run`python3 -m venv ${directory}`;
    await run`${join(directory, 'bin', 'pip')} install --quiet ${packages}`;
  });
  return join(environment, 'bin', 'python');
}
