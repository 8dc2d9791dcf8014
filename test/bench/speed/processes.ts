// What Linux tells of a process.
import { readFileSync } from 'node:fs';

const TICKS_PER_SECOND = 100;

export function cpuSecondsOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
  const [user, system] = fields.slice(11, 13).map(Number);
  return ((user ?? 0) + (system ?? 0)) / TICKS_PER_SECOND;
}

/** Resident memory: now, or at its highest. */
export function gigabytesOf(pid: number, field: 'VmRSS' | 'VmHWM'): number {
  const [, kibibytes] = readFileSync(`/proc/${pid}/status`, 'utf8').match(`${field}:\\s+(\\d+)`) ?? [];
  return (1024 * Number(kibibytes)) / 1e9;
}
