import type { Load } from '@berth/api';
import { currentLoad, mem } from 'systeminformation';
import type { MachineMemory } from './numa-nodes.ts';

/** Measures CPU utilization since the last call, and the share of the reported memory that can't be reclaimed. */
export async function measureLoad({ freeHugePagesKb, unreported }: MachineMemory): Promise<Load> {
  const [cpu, memory] = await Promise.all([currentLoad(), mem()]);
  // The kernel's figures include the nodes without CPUs, and count every huge page as in use.
  const totalKb = memory.total / 1024 - unreported.totalKb;
  const availableKb = memory.available / 1024 - unreported.freeKb + freeHugePagesKb;
  return { cpu: toFraction(cpu.currentLoad / 100), memory: toFraction(1 - availableKb / totalKb) };
}

/** Rounds and clamps to 0..1. The counters jump when a CPU goes offline, which can put one sample out of range. */
function toFraction(fraction: number): number {
  return Math.round(Math.min(Math.max(fraction || 0, 0), 1) * 1000) / 1000;
}
