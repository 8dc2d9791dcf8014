import { readdirSync, readFileSync } from 'node:fs';
import { chmod, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { onTestFinished } from 'vitest';

/** A job's user can pass through it. */
export async function temporaryFolder(): Promise<string> {
  const folder = await mkdtemp(`${tmpdir()}/berth-agent-`);
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  await chmod(folder, 0o711);
  return folder;
}

/** Each process's variables, straight from the kernel. One that has ended has none. */
export function environments(): Array<[pid: number, variables: string[]]> {
  return readdirSync('/proc').flatMap((name): Array<[number, string[]]> => {
    try {
      return Number(name) > 0 ? [[Number(name), readFileSync(`/proc/${name}/environ`, 'utf8').split('\0')]] : [];
    } catch {
      return [];
    }
  });
}

export function processesWith(variable: string): number[] {
  return environments().flatMap(([pid, variables]) => (variables.includes(variable) ? pid : []));
}
