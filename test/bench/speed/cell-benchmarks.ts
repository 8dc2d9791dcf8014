import { setTimeout as delay } from 'node:timers/promises';
import type { Servers } from '../../integration/servers.ts';
import { generateDataset, type Machine } from '../datasets/synthetic.ts';
import { alternate, atLeast, atMost, compared, formatNumber, median, percentile, type ReportRow } from './report.ts';
import { cpuSecondsOf, inventoryOf, ROUND_REQUESTS, type Round, SystemUnderTest } from './system-under-test.ts';
import { PLAIN, REALISTIC, type Traffic } from './traffic.ts';

export const HOSTS = 10_000;
export const ROUNDS = 3;
export const REQUESTS = ROUND_REQUESTS.mixed;
const REALISTIC_REQUESTS = 15_000;
const SHARE_OF_RELAY = 0.75;
/** A million instances in 90 seconds. */
const ADOPTIONS_PER_SECOND = 1e6 / 90;
const [LATENCY_ROUNDS, LATENCY_SECONDS] = [5, 4];
const IDLE_SECONDS = 15;
const [WAITING_BOOTS, WAITING_SHAPES, FLAPPING_HOSTS, FLAPS_PER_SECOND] = [10_000, 100, 1000, 500];

/** The median rate of each system, after one round to warm up the systems and the broker. */
export async function ratesOf(first: SystemUnderTest, second: SystemUnderTest): Promise<[number, number]> {
  const variants = { first: () => first.rate(REQUESTS), second: () => second.rate(REQUESTS) };
  await alternate(1, variants);
  const rates = await alternate(ROUNDS, variants);
  return [median(rates.first), median(rates.second)];
}

export function compareWithRelay(servers: Servers): AsyncIterable<ReportRow> {
  return besideRelay(servers, PLAIN, async function* (berth, relay) {
    const { length } = berth.dataset.instances;
    const measure = `Adopting ${formatNumber(length)} instances, against a million in 90 s`;
    yield atLeast(1, measure, length / berth.adoptionSeconds, ADOPTIONS_PER_SECOND, 'a second');
    await Promise.all([berth.rate(REQUESTS), relay.rate(REQUESTS)]);
    for (const [name, mix] of [
      ['Boots and releases', 'mixed'],
      ['Boots alone', 'boots'],
    ] as const) {
      const [ours, theirs] = await medianRounds(berth, relay, (system) => system.measureRound(mix));
      yield atLeast(SHARE_OF_RELAY, `${name} against the relay`, ours.rate, theirs.rate, 'a second');
      yield cpuRow(ours, theirs);
    }
  });
}

export function compareRealisticWithRelay(servers: Servers): AsyncIterable<ReportRow> {
  return besideRelay(servers, REALISTIC, async function* (berth, relay) {
    const measure = (system: SystemUnderTest): Promise<Round> => system.measureRound('mixed', REALISTIC_REQUESTS);
    await Promise.all([berth, relay].map(measure));
    const [ours, theirs] = await medianRounds(berth, relay, measure);
    yield compared(
      'With specs, groups, agents and moving loads, against the relay',
      ours.rate,
      theirs.rate,
      'a second',
    );
    yield cpuRow(ours, theirs);
  });
}

export function compareLatencyWithRelay(servers: Servers): AsyncIterable<ReportRow> {
  return besideRelay(servers, PLAIN, async function* (berth, relay) {
    for (const perSecond of [1000, 100]) yield* latencies(berth, relay, perSecond);
  });
}

async function* besideRelay(
  servers: Servers,
  traffic: Traffic,
  measure: (berth: SystemUnderTest, relay: SystemUnderTest) => AsyncIterable<ReportRow>,
): AsyncIterable<ReportRow> {
  const dataset = generateDataset({ hosts: HOSTS });
  const berth = new SystemUnderTest(servers, dataset, traffic);
  const relay = new SystemUnderTest(servers, dataset, traffic);
  try {
    await Promise.all([berth.startBerth(), relay.startRelay(servers)]);
    yield* measure(berth, relay);
  } finally {
    await Promise.all([berth.stop(), relay.stop()]);
  }
}

/** For each system, the round with the median rate. */
async function medianRounds(
  berth: SystemUnderTest,
  relay: SystemUnderTest,
  measure: (system: SystemUnderTest) => Promise<Round>,
): Promise<[Round, Round]> {
  const { ours, theirs } = await alternate(ROUNDS, { ours: () => measure(berth), theirs: () => measure(relay) });
  const middleOf = (rounds: Round[]): Round => rounds.sort((a, b) => a.rate - b.rate)[ROUNDS >> 1];
  return [middleOf(ours), middleOf(theirs)];
}

function cpuRow(ours: Round, theirs: Round): ReportRow {
  const shares = Object.entries(ours.microseconds).map(
    ([name, spent]) => `${name} ${Math.round(spent)} and ${Math.round(theirs.microseconds[name] ?? 0)}`,
  );
  return { measure: 'Their µs of CPU for each request', reached: shares.join(', '), met: true };
}

async function* latencies(berth: SystemUnderTest, relay: SystemUnderTest, perSecond: number): AsyncIterable<ReportRow> {
  const variants = {
    ours: () => berth.latencies(perSecond, LATENCY_SECONDS),
    theirs: () => relay.latencies(perSecond, LATENCY_SECONDS),
  };
  await alternate(1, variants);
  const { ours, theirs } = await alternate(LATENCY_ROUNDS, variants);
  for (const [name, share] of [
    ['Median', 0.5],
    ['99th percentile', 0.99],
  ] as const) {
    const measure = `${name} latency at ${formatNumber(perSecond)} a second against the relay`;
    yield atMost(1.5, measure, percentile(ours.flat(), share), percentile(theirs.flat(), share), 'ms');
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
