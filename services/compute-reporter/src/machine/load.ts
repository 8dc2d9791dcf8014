import type { Load } from '@berth/contracts';
import { currentLoad, mem } from 'systeminformation';

/** The busy share of the CPUs since the last call, and the share of memory that can't be reclaimed. */
export async function measureLoad(): Promise<Load> {
  const [cpu, memory] = await Promise.all([currentLoad(), mem()]);
  return { cpu: toShare(cpu.currentLoad / 100), memory: toShare(1 - memory.available / memory.total) };
}

/** The counters jump when a CPU goes offline, which can put one sample out of range. */
function toShare(fraction: number): number {
  return Math.round(Math.min(Math.max(fraction || 0, 0), 1) * 1000) / 1000;
}
