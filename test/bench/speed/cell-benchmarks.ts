import { setTimeout as delay } from 'node:timers/promises';
import type { Servers } from '../../integration/servers.ts';
import { generateDataset, type Machine } from '../datasets/synthetic.ts';
import { startPlacement } from './peers/placement.ts';
import { alternate, atLeast, atMost, formatNumber, median, percentile, type ReportRow } from './report.ts';
import { cpuSecondsOf, inventoryOf, SystemUnderTest } from './system-under-test.ts';

const HOSTS = 10_000;
const ROUNDS = 5;
export const REQUESTS = 30_000;
const LATENCY_SECONDS = 4;
const IDLE_SECONDS = 15;
const [WAITING_BOOTS, WAITING_SHAPES, FLAPPING_HOSTS, FLAPS_PER_SECOND] = [10_000, 100, 1000, 500];

/** The median rate of each system, after one round to warm up the systems and the broker. */
export async function ratesOf(first: SystemUnderTest, second: SystemUnderTest): Promise<[number, number]> {
  const variants = { first: () => first.rate(REQUESTS), second: () => second.rate(REQUESTS) };
  await alternate(1, variants);
  const rates = await alternate(ROUNDS, variants);
  return [median(rates.first), median(rates.second)];
}

export async function* compareWithRelay(servers: Servers): AsyncIterable<ReportRow> {
  const dataset = generateDataset({ hosts: HOSTS });
  const [berth, relay] = [new SystemUnderTest(servers, dataset), new SystemUnderTest(servers, dataset)];
  try {
    await berth.startBerth();
    await relay.startRelay(servers);
    // Measure latency first: two minutes after a rate test, all its instances change from starting to running.
    for (const perSecond of [1000, 100]) yield* latencies(berth, relay, perSecond);
    yield atLeast(0.7, 'Rate against the relay', ...(await ratesOf(berth, relay)), 'a second');
    yield await compareWithPlacement(berth);
  } finally {
    await Promise.all([berth.stop(), relay.stop()]);
  }
}

async function* latencies(berth: SystemUnderTest, relay: SystemUnderTest, perSecond: number): AsyncIterable<ReportRow> {
  const variants = {
    ours: () => berth.latencies(perSecond, LATENCY_SECONDS),
    theirs: () => relay.latencies(perSecond, LATENCY_SECONDS),
  };
  await alternate(1, variants);
  const { ours, theirs } = await alternate(ROUNDS, variants);
  for (const [name, share] of [
    ['Median', 0.5],
    ['99th percentile', 0.99],
  ] as const) {
    const measure = `${name} latency at ${formatNumber(perSecond)} a second against the relay`;
    yield atMost(1.5, measure, percentile(ours.flat(), share), percentile(theirs.flat(), share), 'ms');
  }
}

async function compareWithPlacement(berth: SystemUnderTest): Promise<ReportRow> {
  const placement = await startPlacement(berth.dataset);
  try {
    await placement.place();
    const { ours, theirs } = await alternate(ROUNDS, {
      ours: () => berth.rate(REQUESTS),
      theirs: async () => 2000 / ((await placement.place()) + (await placement.place())),
    });
    return atLeast(5000, `Rate against Placement ${placement.version}`, median(ours), median(theirs), 'a second');
  } finally {
    await placement.stop();
  }
}

export async function* measureWithBacklog(servers: Servers): AsyncIterable<ReportRow> {
  const dataset = generateDataset({ hosts: HOSTS });
  const [loaded, unloaded] = [new SystemUnderTest(servers, dataset), new SystemUnderTest(servers, dataset)];
  try {
    await unloaded.startBerth();
    yield await measureIdle(unloaded);
    await loaded.startBerth();
    // Each waiting boot needs all the cores of the largest hosts, so it is feasible but never fits.
    const VCPU = Math.max(...dataset.machines.map(({ inventory }) => inventory.VCPU));
    const waitingBootOf = (index: number): object => {
      const resources = { VCPU, MEMORY_MB: 1024 * (1 + (index % WAITING_SHAPES)) };
      return { type: 'boot', workload: `waiting-${index}`, resources, wait: true };
    };
    await loaded.load([...Array(WAITING_BOOTS).keys()], waitingBootOf, 'waiting');
    const next = (count: number): object => ({
      ...inventoryOf(dataset.machines[count % FLAPPING_HOSTS] as Machine),
      available: Math.floor(count / FLAPPING_HOSTS) % 2 === 1,
    });
    loaded.backgroundReports.push({ perSecond: FLAPS_PER_SECOND, next, sent: 0 });
    const measure = 'Rate with 10,000 waiting and 1,000 hosts flapping, against without';
    yield atLeast(0.8, measure, ...(await ratesOf(loaded, unloaded)), 'a second');
  } finally {
    await Promise.all([loaded.stop(), unloaded.stop()]);
  }
}

async function measureIdle({ cell }: SystemUnderTest): Promise<ReportRow> {
  const state = async (): Promise<[number, number]> => [
    cell.services.reduce((sum, { pid }) => sum + cpuSecondsOf(pid), 0),
    (await cell.log.endOffsets('ledger'))[0] ?? 0,
  ];
  // Let garbage collection finish after the loading.
  await delay(1000 * IDLE_SECONDS);
  const [cpuBefore, endBefore] = await state();
  await delay(1000 * IDLE_SECONDS);
  const [cpu, end] = await state();
  const share = (cpu - cpuBefore) / IDLE_SECONDS;
  const reached = `${formatNumber(100 * share)}% of a core, ${end - endBefore} ledger records`;
  return { measure: 'An idle cell', reached, target: 'almost none', met: share < 0.05 && end === endBefore };
}
