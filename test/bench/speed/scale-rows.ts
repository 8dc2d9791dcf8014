import type { Servers } from '../../integration/servers.ts';
import { REQUESTS, ratesOf } from './cell-rows.ts';
import { atLeast, atMost, type Figure, shown } from './figure.ts';
import { gigabytesOf } from './processes.ts';
import { Side } from './sides.ts';
import { workOf } from './work.ts';

const [HOSTS, INSTANCES] = [100_000, 1_000_000];
const MOST_GIGABYTES = 2;
const MOST_START_SECONDS = 60;

export async function* atScale(servers: Servers, churnMinutes: number): AsyncIterable<Figure> {
  const work = workOf({ hosts: HOSTS, mostResidents: INSTANCES });
  const [large, small] = [new Side(servers, work), new Side(servers, workOf({ hosts: 1000 }))];
  try {
    await small.startBerth();
    await large.startBerth();
    yield await coldStart(large, 'after the loading');
    yield atLeast(0.7, 'Rate at 100,000 hosts against 1,000', ...(await ratesOf(large, small)), 'a second');
    await small.stop();
    yield* underChurn(large, churnMinutes);
    yield await coldStart(large, 'after the churn');
  } finally {
    await Promise.all([large.stop(), small.stop()]);
  }
}

/** The first third is left out of the comparison: that is when the million remembered ids come in. */
async function* underChurn(side: Side, minutes: number): AsyncIterable<Figure> {
  const { services } = side.cell;
  const thirds: number[][] = [];
  for (const _ of Array(3)) {
    const peaks = services.map(() => 0);
    for (const end = performance.now() + 20_000 * minutes; performance.now() < end; ) {
      await side.rate(REQUESTS);
      for (const [index, { pid }] of services.entries())
        peaks[index] = Math.max(peaks[index] ?? 0, gigabytesOf(pid, 'VmRSS'));
    }
    thirds.push(peaks);
  }
  for (const [index, { name, pid }] of services.entries()) {
    const peak = gigabytesOf(pid, 'VmHWM');
    const measure = `Most memory of ${name}, with ${shown(side.work.residents.length)} instances`;
    yield {
      measure,
      reached: `${shown(peak)} GB`,
      target: `at most ${MOST_GIGABYTES}`,
      met: peak <= MOST_GIGABYTES,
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

/** From killing both services to the first answer of their successors. */
async function coldStart({ cell, caller }: Side, when: string): Promise<Figure> {
  await Promise.all(cell.services.splice(0).map((service) => service.stop('SIGKILL')));
  const start = performance.now();
  cell.launch('placement-state');
  cell.launch('scheduler');
  await caller.trickle(1, 0.001);
  const seconds = (performance.now() - start) / 1000;
  const [reached, target] = [`${shown(seconds)} s`, `at most ${MOST_START_SECONDS}`];
  return { measure: `A cold start ${when}`, reached, target, met: seconds <= MOST_START_SECONDS };
}
