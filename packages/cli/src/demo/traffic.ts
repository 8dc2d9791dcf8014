import type { Result } from '@berth/api';
import { type Context, Notifier } from '@berth/base';
import { type Client, recordOf } from '@berth/client';
import { eventDocumentsOf, type Log, type LogSlice, TopicTail } from '@berth/transport';
import { gpuJob } from './workloads.ts';

/** The pause between jobs. The longest lifetime divided by the shortest pause bounds the number of concurrent jobs. */
const PAUSE_MS = { min: 250, max: 900 };
const JOB_LIFETIME_MS = { min: 10_000, max: 60_000 };
/** The pause follows a sine wave with this period, so that the dashboard's charts are not flat. */
const RATE_PERIOD_MS = 150_000;
/** Long enough for a user to watch a drain in progress. */
const START_DELAY_MS = 2000;

/** Keeps booting short jobs, and releases each at the end of its lifetime. */
export async function generateTraffic(client: Client, { clock, random, signal }: Context): Promise<void> {
  const pause = new Notifier(clock);
  const endTimes = new Map<string, number>();
  for (let serial = 1; !signal.aborted; serial++) {
    const now = clock.now();
    const expired = [...endTimes].filter(([, endsAt]) => endsAt <= now).map(([workload]) => workload);
    for (const workload of expired) endTimes.delete(workload);
    const [result] = await client.sendTogether([
      { type: 'boot', ...jobFor(random(), serial) },
      ...expired.map((workload) => ({ type: 'release', workload })),
    ]);
    if (result?.workload && result.status !== 'refused')
      endTimes.set(result.workload, now + interpolate(JOB_LIFETIME_MS, random()));
    await pause.wait(signal, interpolate(PAUSE_MS, (1 + Math.sin((2 * Math.PI * now) / RATE_PERIOD_MS)) / 2));
  }
}

function jobFor(chance: number, serial: number): object {
  if (chance < 0.55) return vmJob(`ci-${serial}`, 'office', 4, 8);
  if (chance < 0.85) return { ...vmJob(`etl-${serial}`, 'data', 8, 24), count: 2 };
  if (chance < 0.96) return { ...gpuJob(`tune-${serial}`, 'a100', 2), wait: true };
  // No host is this large, so the dashboard also has refusals to show.
  return vmJob(`cube-${serial}`, 'data', 16, 384);
}

function interpolate({ min, max }: typeof PAUSE_MS, share: number): number {
  return min + share * (max - min);
}

function vmJob(workload: string, tenant: string, cpus: number, memoryGb: number): object {
  const resources = { VCPU: cpus, MEMORY_MB: memoryGb * 1024 };
  return { workload, tenant, resources, aggregates: { require: ['general'] } };
}

/** Acts as the agent of every host: reports each placed or moved instance as started after a short delay. */
export function runFakeAgents(log: Log, context: Context): Promise<void> {
  const pause = new Notifier(context.clock);
  async function onSlices(slices: readonly LogSlice[]): Promise<void> {
    const reports = slices.flatMap(eventDocumentsOf).flatMap(({ value }) => startReports(value as Result));
    if (reports.length === 0) return;
    await pause.wait(context.signal, START_DELAY_MS);
    await log.append(reports.map(recordOf));
  }
  return new TopicTail({ log, topic: 'results', onSlices, onConnected() {}, onDisconnected() {} }, context).run();
}

function startReports({ workload, placements = [], moves = [], dryRun }: Result): object[] {
  if (dryRun) return [];
  return [
    ...placements.map(({ host, instance, claim }) => ({ provider: host, workload, instance, claim })),
    ...moves.map(({ to, workload, instance, claim }) => ({ provider: to, workload, instance, claim })),
  ].map((report) => ({ type: 'instance.started', ...report }));
}
