import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Bell, type Context } from '@berth/runtime';

const KB_PER_GB = 1024 * 1024;
const KILL_AFTER_MS = 60_000;

// A call into a dead network mount may never return. In this process it would hold one of the few threads that
// all file access and name lookups share, so another process makes it. Entering the folder first pins it: the
// size and the mount point then speak of the same filesystem.
const MEASURE = 'cd "$1" && pwd -P && exec df -Pk .';
const OUTPUT = /^(?<folder>.+)\n.+\n.+?\s(?<totalKb>\d+)\s+\S+\s+\S+\s+(?:\d+%|-)\s+(?<mountPoint>\/.*)\n$/;

export type Reading =
  { readonly totalGb: number; readonly isMountPoint: boolean } | { readonly fault: string };

interface Probe {
  reading?: Reading;
}

/** Measures filesystems that may hang. A path has one probe at a time, and only a new probe is waited for. */
export class FilesystemGauge {
  readonly #probes = new Map<string, Probe>();

  async read(path: string, patienceMs: number, { clock, signal }: Context): Promise<Reading> {
    const probe = this.#probes.get(path) ?? {};
    if (!this.#probes.has(path)) {
      this.#probes.set(path, probe);
      const answered = new Bell(clock);
      void measure(path, signal).then((reading) => {
        probe.reading = reading;
        answered.ring();
      });
      await answered.wait(signal, patienceMs);
    }
    if (probe.reading) this.#probes.delete(path);
    return probe.reading ?? silent(path);
  }
}

async function measure(path: string, signal: AbortSignal): Promise<Reading> {
  try {
    const options = { signal, timeout: KILL_AFTER_MS, killSignal: 'SIGKILL' } as const;
    const { stdout } = await promisify(execFile)('/bin/sh', ['-c', MEASURE, 'sh', path], options);
    const { folder, totalKb, mountPoint } = OUTPUT.exec(stdout)?.groups ?? {};
    if (totalKb === undefined) return { fault: `df gave no size for ${path}` };
    return { totalGb: Math.floor(Number(totalKb) / KB_PER_GB), isMountPoint: folder === mountPoint };
  } catch (error) {
    const { killed, stderr, message } = error as Error & { killed?: boolean; stderr?: string };
    return killed ? silent(path) : { fault: `${path} can't be measured: ${stderr?.trim() || message}` };
  }
}

function silent(path: string): Reading {
  return { fault: `${path} does not answer` };
}
