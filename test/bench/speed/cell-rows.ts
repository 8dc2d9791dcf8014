import { setTimeout as delay } from 'node:timers/promises';
import type { Servers } from '../../integration/servers.ts';
import { alternate, atLeast, atMost, type Figure, median, percentile, shown } from './figure.ts';
import { startPlacement } from './peers/placement.ts';
import { cpuSecondsOf } from './processes.ts';
import { inventoryOf, Side } from './sides.ts';
import { type Machine, workOf } from './work.ts';

const HOSTS = 10_000;
const ROUNDS = 5;
export const REQUESTS = 30_000;
const LATENCY_SECONDS = 4;
const IDLE_SECONDS = 15;
const [WAITS, KINDS_OF_WAIT, FLAPPING_HOSTS, FLAPS_PER_SECOND] = [10_000, 100, 1000, 500];

/** The median rate of each side, after a round that warms them and the broker up. */
export async function ratesOf(first: Side, second: Side): Promise<[number, number]> {
  const sides = { first: () => first.rate(REQUESTS), second: () => second.rate(REQUESTS) };
  await alternate(1, sides);
  const rates = await alternate(ROUNDS, sides);
  return [median(rates.first), median(rates.second)];
}

export async function* besideRelay(servers: Servers): AsyncIterable<Figure> {
  const work = workOf({ hosts: HOSTS });
  const [berth, relay] = [new Side(servers, work), new Side(servers, work)];
  try {
    await berth.startBerth();
    await relay.startRelay(servers);
    // Latency comes first: two minutes after a flood, all of its instances pass from starting to running.
    for (const perSecond of [1000, 100]) yield* latencies(berth, relay, perSecond);
    yield atLeast(0.7, 'Rate against the relay', ...(await ratesOf(berth, relay)), 'a second');
    yield await besidePlacement(berth);
  } finally {
    await Promise.all([berth.stop(), relay.stop()]);
  }
}

async function* latencies(berth: Side, relay: Side, perSecond: number): AsyncIterable<Figure> {
  const sides = {
    ours: () => berth.latencies(perSecond, LATENCY_SECONDS),
    theirs: () => relay.latencies(perSecond, LATENCY_SECONDS),
  };
  await alternate(1, sides);
  const { ours, theirs } = await alternate(ROUNDS, sides);
  for (const [name, share] of [
    ['Median', 0.5],
    ['99th percentile', 0.99],
  ] as const) {
    const measure = `${name} latency at ${shown(perSecond)} a second against the relay`;
    yield atMost(1.5, measure, percentile(ours.flat(), share), percentile(theirs.flat(), share), 'ms');
  }
}

async function besidePlacement(berth: Side): Promise<Figure> {
  const placement = await startPlacement(berth.work);
  try {
    await placement.place();
    const { ours, theirs } = await alternate(ROUNDS, {
      ours: () => berth.rate(REQUESTS),
      theirs: async () => 2000 / ((await placement.place()) + (await placement.place())),
    });
    return atLeast(
      5000,
      `Rate against Placement ${placement.version}`,
      median(ours),
      median(theirs),
      'a second',
    );
  } finally {
    await placement.stop();
  }
}

export async function* underBurden(servers: Servers): AsyncIterable<Figure> {
  const work = workOf({ hosts: HOSTS });
  const [burdened, free] = [new Side(servers, work), new Side(servers, work)];
  try {
    await free.startBerth();
    yield await atRest(free);
    await burdened.startBerth();
    // Each needs all the cores of the largest hosts, so that it could fit but never does.
    const VCPU = Math.max(...work.machines.map(({ inventory }) => inventory.VCPU));
    const waitOf = (index: number): object => {
      const resources = { VCPU, MEMORY_MB: 1024 * (1 + (index % KINDS_OF_WAIT)) };
      return { type: 'boot', workload: `waiting-${index}`, resources, wait: true };
    };
    await burdened.load([...Array(WAITS).keys()], waitOf, 'waiting');
    const next = (count: number): object => ({
      ...inventoryOf(work.machines[count % FLAPPING_HOSTS] as Machine),
      available: Math.floor(count / FLAPPING_HOSTS) % 2 === 1,
    });
    burdened.chatter.push({ perSecond: FLAPS_PER_SECOND, next, sent: 0 });
    const measure = 'Rate with 10,000 waiting and 1,000 hosts flapping, against without';
    yield atLeast(0.8, measure, ...(await ratesOf(burdened, free)), 'a second');
  } finally {
    await Promise.all([burdened.stop(), free.stop()]);
  }
}

async function atRest({ cell }: Side): Promise<Figure> {
  const state = async (): Promise<[number, number]> => [
    cell.services.reduce((sum, { pid }) => sum + cpuSecondsOf(pid), 0),
    (await cell.log.ends('ledger'))[0] ?? 0,
  ];
  // The collector first clears up after the loading.
  await delay(1000 * IDLE_SECONDS);
  const [cpuBefore, endBefore] = await state();
  await delay(1000 * IDLE_SECONDS);
  const [cpu, end] = await state();
  const share = (cpu - cpuBefore) / IDLE_SECONDS;
  const reached = `${shown(100 * share)}% of a core, ${end - endBefore} ledger records`;
  return { measure: 'An idle cell', reached, target: 'almost none', met: share < 0.05 && end === endBefore };
}
