import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { type Context, Notifier } from '@berth/base';

const KB_PER_GB = 1024 * 1024;
const KILL_AFTER_MS = 60_000;

// A system call on a dead network mount may never return. In this process it would block one of the few threads that
// all file access and DNS lookups share, so a child process makes the call. The script doesn't enter the folder, which
// the reporter's user often may not do.
const DF_SCRIPT = 'readlink -f "$1"; exec df -Pk "$1"';
const DF_OUTPUT = /^(?<folder>.+)\n.+\n.+?\s(?<totalKb>\d+)\s+\S+\s+\S+\s+(?:\d+%|-)\s+(?<mountPoint>\/.*)\n$/;

export type FilesystemSize = { readonly totalGb: number; readonly isMountPoint: boolean } | { readonly error: string };

/** Measures filesystems that may hang. A path has one measurement at a time, and only its first caller waits. */
export class FilesystemSizeReader {
  readonly #measurements = new Map<string, { size?: FilesystemSize }>();

  async read(path: string, timeoutMs: number, { clock, signal }: Context): Promise<FilesystemSize> {
    const measurement = this.#measurements.get(path) ?? {};
    if (!this.#measurements.has(path)) {
      this.#measurements.set(path, measurement);
      const answered = new Notifier(clock);
      void measure(path, signal).then((size) => {
        measurement.size = size;
        answered.notify();
      });
      await answered.wait(signal, timeoutMs);
    }
    if (measurement.size) this.#measurements.delete(path);
    return measurement.size ?? timedOut(path);
  }
}

async function measure(path: string, signal: AbortSignal): Promise<FilesystemSize> {
  try {
    const options = { signal, timeout: KILL_AFTER_MS, killSignal: 'SIGKILL' } as const;
    const { stdout } = await promisify(execFile)('/bin/sh', ['-c', DF_SCRIPT, 'sh', path], options);
    const { folder, totalKb, mountPoint } = DF_OUTPUT.exec(stdout)?.groups ?? {};
    if (totalKb === undefined) return { error: `df gave no size for ${path}` };
    return { totalGb: Math.floor(Number(totalKb) / KB_PER_GB), isMountPoint: folder === mountPoint };
  } catch (error) {
    const { killed, stderr, message } = error as Error & { killed?: boolean; stderr?: string };
    return killed ? timedOut(path) : { error: `${path} can't be measured: ${stderr?.trim() || message}` };
  }
}

function timedOut(path: string): FilesystemSize {
  return { error: `${path} does not answer` };
}
