import { stat } from 'node:fs/promises';
import type { Context } from '../runtime/context.ts';

/** A change is loaded at the second check that sees it, and so within twice this time. */
const CHECK_INTERVAL_MS = 2000;

/** A value that is made from files, and made again when they change. */
export interface Watched<Value> {
  readonly current: Value;
  onChange(listener: (value: Value) => void): void;
}

/**
 * Loads a value now, and again after each change to the files, until the signal aborts. Only the first load may reject:
 * a later failure is logged, and the last value stays.
 *
 * The files are polled, because no change event follows a swapped symbolic link, as in a Kubernetes volume. They must
 * stay the same from one check to the next, because half of a file may be valid and mean something else.
 */
export async function watchFiles<Value>(
  paths: readonly string[],
  load: () => Value | Promise<Value>,
  { logger, signal }: Pick<Context, 'logger' | 'signal'>,
): Promise<Watched<Value>> {
  let loadedVersion = await versionOf(paths);
  let lastVersion = loadedVersion;
  let lastCause: string | undefined;
  const listeners: Array<(value: Value) => void> = [];
  const watched = { current: await load(), onChange: (listener: (value: Value) => void) => listeners.push(listener) };

  async function check(): Promise<void> {
    const version = await versionOf(paths);
    const isSettled = version === lastVersion;
    lastVersion = version;
    if (!isSettled || version === loadedVersion) return;
    const value = await load();
    if ((await versionOf(paths)) !== version) return;
    [watched.current, loadedVersion, lastCause] = [value, version, undefined];
    for (const listener of listeners) listener(value);
    logger.info({ files: paths }, 'read the changed files');
  }
  function logFailure({ message: cause }: Error): void {
    if (cause !== lastCause) logger.error({ files: paths, cause }, "can't use the changed files; keeping the old ones");
    lastCause = cause;
  }
  // The timer is real and unreferenced, so that the watch never keeps a process alive.
  function schedule(): void {
    if (!signal.aborted) setTimeout(() => check().catch(logFailure).then(schedule), CHECK_INTERVAL_MS).unref();
  }
  schedule();
  return watched;
}

/** A pipe can be read only once, so anything but a regular file has one version. */
async function versionOf(paths: readonly string[]): Promise<string> {
  const versions = paths.map(async (path) => {
    const file = await stat(path).catch(() => undefined);
    return file?.isFile() ? [file.ino, file.size, file.mtimeMs, file.ctimeMs] : null;
  });
  return JSON.stringify(await Promise.all(versions));
}
