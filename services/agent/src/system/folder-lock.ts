import { spawnSync } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { FatalError } from '@berth/base';
import { FOLDER_MODE } from './json-file.ts';

/**
 * Keeps a second agent out of the folder until this process ends, however it ends. Node has no flock(2). But a lock
 * belongs to the open file, so it outlasts the program that takes it on this process's descriptor.
 */
export function lockFolder(folder: string): void {
  let descriptor: number;
  try {
    mkdirSync(folder, { recursive: true, mode: FOLDER_MODE });
    descriptor = openSync(`${folder}/lock`, 'a', 0o600);
  } catch (error) {
    throw new FatalError(`can't use the data folder: ${(error as Error).message}`);
  }
  const { status, error } = spawnSync('flock', ['--nonblock', '3'], {
    stdio: ['ignore', 'ignore', 'ignore', descriptor],
  });
  if (status === 0) return;
  closeSync(descriptor);
  if (error) throw new FatalError(`the agent needs Linux, with flock from util-linux: ${error.message}`);
  throw new FatalError(`another agent uses ${folder}; stop it, or give each its own --data-dir`);
}
