import type { Servers } from '../../integration/servers.ts';
import { generateDataset } from '../datasets/synthetic.ts';
import { REQUESTS, ratesOf } from './cell-benchmarks.ts';
import { atLeast, atMost, formatNumber, type ReportRow } from './report.ts';
import { gigabytesOf, SystemUnderTest } from './system-under-test.ts';

const [HOSTS, INSTANCES] = [100_000, 1_000_000];
const MAX_GIGABYTES = 2;
const MAX_START_SECONDS = 60;

export async function* measureAtScale(servers: Servers, churnMinutes: number): AsyncIterable<ReportRow> {
  const dataset = generateDataset({ hosts: HOSTS, maxInstances: INSTANCES });
  const [large, small] = [
    new SystemUnderTest(servers, dataset),
    new SystemUnderTest(servers, generateDataset({ hosts: 1000 })),
  ];
  try {
    await small.startBerth();
    await large.startBerth();
    yield await coldStart(large, 'after the loading');
    yield atLeast(0.7, 'Rate at 100,000 hosts against 1,000', ...(await ratesOf(large, small)), 'a second');
    await small.stop();
    yield* measureMemoryUnderChurn(large, churnMinutes);
    yield await coldStart(large, 'after the churn');
  } finally {
    await Promise.all([large.stop(), small.stop()]);
  }
}

/** The comparison skips the first third, during which the store of a million idempotency keys fills up. */
async function* measureMemoryUnderChurn(system: SystemUnderTest, minutes: number): AsyncIterable<ReportRow> {
  const { services } = system.cell;
  const thirds: number[][] = [];
  for (const _ of Array(3)) {
    const peaks = services.map(() => 0);
    for (const end = performance.now() + 20_000 * minutes; performance.now() < end; ) {
      await system.rate(REQUESTS);
      for (const [index, { pid }] of services.entries())
        peaks[index] = Math.max(peaks[index] ?? 0, gigabytesOf(pid, 'VmRSS'));
    }
    thirds.push(peaks);
  }
  for (const [index, { name, pid }] of services.entries()) {
    const peak = gigabytesOf(pid, 'VmHWM');
    const measure = `Most memory of ${name}, with ${formatNumber(system.dataset.instances.length)} instances`;
    yield {
      measure,
      reached: `${formatNumber(peak)} GB`,
      target: `at most ${MAX_GIGABYTES}`,
      met: peak <= MAX_GIGABYTES,
    };
    const [, middle = 0, last = 0] = thirds.map((peaks) => peaks[index]);
    yield atMost(
      1.05,
      `Its peak in the last third of ${minutes} minutes of churn, against the second`,
      last,
      middle,
      'GB',
    );
  }
}

/** Measures the time from killing both services to the first result from their replacements. */
async function coldStart({ cell, generator }: SystemUnderTest, when: string): Promise<ReportRow> {
  await Promise.all(cell.services.splice(0).map((service) => service.stop('SIGKILL')));
  const start = performance.now();
  cell.launch('placement-state');
  cell.launch('scheduler');
  await generator.runOpenLoop(1, 0.001);
  const seconds = (performance.now() - start) / 1000;
  const [reached, target] = [`${formatNumber(seconds)} s`, `at most ${MAX_START_SECONDS}`];
  return { measure: `A cold start ${when}`, reached, target, met: seconds <= MAX_START_SECONDS };
}
