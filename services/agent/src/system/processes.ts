// Finds processes in /proc. Its files are in memory, so they are read synchronously, which is several times as fast.
import { readdirSync, readFileSync } from 'node:fs';
import { z } from 'zod';

/** An id is reused, but not together with the same boot and start time. */
export const processIdentity = z.object({ pid: z.int().min(2), boot: z.string(), startTime: z.string() });
export type ProcessIdentity = z.output<typeof processIdentity>;

interface ProcessStatus {
  readonly group: number;
  readonly session: number;
  readonly startTime: string;
}

let bootId: string | undefined;

function currentBoot(): string {
  bootId ??= readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  return bootId;
}

/** Undefined for a process that has ended, also if its parent has yet to collect it. */
function statusOf(pid: number): ProcessStatus | undefined {
  try {
    // The program's name comes before these fields, and may hold anything.
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ');
    if (fields[0] === 'Z') return undefined;
    return { group: Number(fields[2]), session: Number(fields[3]), startTime: String(fields[19]) };
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes(String((error as NodeJS.ErrnoException).code))) return undefined;
    throw error;
  }
}

export function identify(pid: number): ProcessIdentity {
  return { pid, boot: currentBoot(), startTime: statusOf(pid)?.startTime ?? '' };
}

export function isOfThisBoot({ boot }: ProcessIdentity): boolean {
  return boot === currentBoot();
}

export function isAlive({ pid, boot, startTime }: ProcessIdentity): boolean {
  return boot === currentBoot() && statusOf(pid)?.startTime === startTime;
}

/** The processes in the session that this one began, also after it has ended. */
export function sessionOf(leader: ProcessIdentity): number[] {
  // Linux reuses the id only once the session is empty.
  if (!isOfThisBoot(leader) || (statusOf(leader.pid) && !isAlive(leader))) return [];
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && statusOf(pid)?.session === leader.pid);
}

/** Sends SIGTERM to each process once. Those in the leader's group get it in the same instant. */
export function terminate(pids: readonly number[], leader: ProcessIdentity): void {
  const targets = pids.map((pid) => (statusOf(pid)?.group === leader.pid ? -leader.pid : pid));
  for (const target of new Set(targets.toSorted((a, b) => a - b))) sendSignal(target, 'SIGTERM');
}

/** A negative id means a process group. It is no error if the process has ended. */
export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}
