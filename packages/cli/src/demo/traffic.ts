import type { Client } from '@berth/client';
import { Bell, type Context } from '@berth/runtime';
import { gpuJob } from './workloads.ts';

/** With the longest life, the shortest pause bounds how many jobs there are at a time. */
const PAUSE_MS = { least: 250, most: 900 };
const LIFE_MS = { least: 10_000, most: 60_000 };
/** The pace swells and ebbs, so that the charts have a shape. */
const TIDE_MS = 150_000;

/** Boots a short job now and then, and releases each when its time is up. */
export async function keepTrafficFlowing(client: Client, { clock, random, signal }: Context): Promise<void> {
  const pause = new Bell(clock);
  const endings = new Map<string, number>();
  for (let serial = 1; !signal.aborted; serial++) {
    const now = clock.now();
    const over = [...endings].filter(([, endsAt]) => endsAt <= now).map(([workload]) => workload);
    for (const workload of over) endings.delete(workload);
    const [result] = await client.sendTogether([
      { type: 'boot', ...jobFor(random(), serial) },
      ...over.map((workload) => ({ type: 'release', workload })),
    ]);
    if (result?.workload && result.status !== 'refused')
      endings.set(result.workload, now + within(LIFE_MS, random()));
    await pause.wait(signal, within(PAUSE_MS, (1 + Math.sin((2 * Math.PI * now) / TIDE_MS)) / 2));
  }
}

function jobFor(chance: number, serial: number): object {
  if (chance < 0.55) return vmJob(`ci-${serial}`, 'office', 4, 8);
  if (chance < 0.85) return { ...vmJob(`etl-${serial}`, 'data', 8, 24), count: 2 };
  if (chance < 0.96) return { ...gpuJob(`tune-${serial}`, 'a100', 2), wait: true };
  // No host is this large, so that there are refusals to look at.
  return vmJob(`cube-${serial}`, 'data', 16, 384);
}

function within({ least, most }: typeof PAUSE_MS, share: number): number {
  return least + share * (most - least);
}

function vmJob(workload: string, tenant: string, cpus: number, memoryGb: number): object {
  const resources = { VCPU: cpus, MEMORY_MB: memoryGb * 1024 };
  return { workload, tenant, resources, aggregates: { require: ['general'] } };
}
