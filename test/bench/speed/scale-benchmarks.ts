// The large cell: its adoption, its cold start, its rate, its memory, its pauses, and its view.
import { setTimeout as delay } from 'node:timers/promises';
import { recordOf } from '@berth/client';
import { freePort, LOOPBACK } from '../../../deploy/local/loopback.ts';
import { parseLogLine } from '../../../deploy/local/service-process.ts';
import { keyNames } from '../../../packages/transport/src/redis/keys.ts';
import { sendToRedis } from '../../harness/redis-commands.ts';
import type { Servers } from '../../integration/servers.ts';
import { generateDataset } from '../datasets/synthetic.ts';
import { REQUESTS, ratesOf } from './cell-benchmarks.ts';
import { atLeast, formatNumber, type ReportRow } from './report.ts';
import { gigabytesOf, SystemUnderTest } from './system-under-test.ts';

const [HOSTS, INSTANCES, AGGREGATE_HOSTS] = [100_000, 1_000_000, 50_000];
const MAX = { adoptionSeconds: 90, startSeconds: 15, megabytes: 700, pauseMs: 250, viewSeconds: 20 };
const [READERS, READ_INTERVAL_MS] = [4, 100];
const SECONDS_PER_CHANGE = 4;
const PAUSE_MONITOR = new URL('pause-monitor.js', import.meta.url);

export async function* measureAtScale(servers: Servers, churnMinutes: number): AsyncIterable<ReportRow> {
  const large = new SystemUnderTest(servers, generateDataset({ hosts: HOSTS, maxInstances: INSTANCES }));
  const small = new SystemUnderTest(servers, generateDataset({ hosts: 1000 }));
  for (const { cell } of [large, small]) cell.variables.NODE_OPTIONS = `--import ${PAUSE_MONITOR}`;
  try {
    await small.startBerth();
    await large.startBerth();
    const instances = formatNumber(large.dataset.instances.length);
    yield limited(`Adopting ${instances} instances`, large.adoptionSeconds, 's', MAX.adoptionSeconds);
    yield* peakMemory(large, 'up to the end of the adoption');
    yield await coldStart(large, 'after the adoption');
    yield atLeast(0.85, 'Rate at 100,000 hosts against 1,000', ...(await ratesOf(large, small)), 'a second');
    await small.stop();
    yield* reconfigure(large);
    yield await rebuildView(large, servers);
    yield* churn(large, churnMinutes);
    yield await coldStart(large, 'after the churn');
  } finally {
    await Promise.all([large.stop(), small.stop()]);
  }
}

/** Measures the time from killing both services to the first result from their replacements. */
async function coldStart({ cell, generator }: SystemUnderTest, when: string): Promise<ReportRow> {
  await Promise.all(cell.services.splice(0).map((service) => service.stop('SIGKILL')));
  const start = performance.now();
  cell.launch('placement-state');
  cell.launch('scheduler');
  await generator.runOpenLoop(1, 0.001);
  return limited(`A cold start ${when}`, (performance.now() - start) / 1000, 's', MAX.startSeconds);
}

/** Changes the policy and a large aggregate, while requests, heartbeats and agents' reads go on. */
async function* reconfigure(system: SystemUnderTest): AsyncIterable<ReportRow> {
  const { cell, dataset } = system;
  const providers = dataset.machines.slice(0, AGGREGATE_HOSTS).map(({ name }) => name);
  const changes = [
    { type: 'policy.set', policy: { strategy: 'pack' } },
    { type: 'policy.set', policy: { strategy: null, allocationRatios: { VCPU: 1.5 } } },
    { type: 'aggregate.set', aggregate: 'large', providers, metadata: { max_instances_per_host: 100 } },
    { type: 'aggregate.set', aggregate: 'large', metadata: { ram_allocation_ratio: 1.1 }, capabilities: ['ops:new'] },
    { type: 'aggregate.delete', aggregate: 'large' },
    { type: 'policy.set', policy: { allocationRatios: null } },
  ];
  const port = await freePort();
  const gateway = cell.launch('gateway', '--port', String(port));
  await gateway.ready;
  const stop = new AbortController();
  const reading = readStatuses(`http://${LOOPBACK}:${port}`, providers, stop.signal);
  const [start, invalidBefore] = [Date.now(), await cell.log.endOffsets('dead-letters')];
  let slowestMs = 0;
  for (const change of changes) {
    await cell.log.append([recordOf(change)]);
    slowestMs = Math.max(slowestMs, ...(await system.latencies(100, SECONDS_PER_CHANGE)));
  }
  stop.abort();
  const statuses = await reading;
  if (String(await cell.log.endOffsets('dead-letters')) !== String(invalidBefore))
    throw new Error('a change was invalid');
  const when = `at changes of the policy and of an aggregate of ${formatNumber(AGGREGATE_HOSTS)} hosts`;
  yield* longestPauses(system, start, when);
  yield {
    measure: 'The slowest result meanwhile',
    reached: `${formatNumber(slowestMs)} ms`,

    met: true,
  };
  const failed = statuses.filter((status) => status !== 200).length;
  yield limited(`Of ${formatNumber(statuses.length)} reads meanwhile, not answered 200`, failed, 'reads', 0);
  await cell.services.splice(cell.services.indexOf(gateway), 1)[0]?.stop();
}

async function readStatuses(url: string, hosts: readonly string[], signal: AbortSignal): Promise<number[]> {
  const statuses: number[] = [];
  async function read(): Promise<void> {
    while (!signal.aborted) {
      const route = statuses.length % 2 === 0 ? '' : '/assignments';
      const response = await fetch(`${url}/v1/providers/${hosts[statuses.length % hosts.length]}${route}`);
      await response.arrayBuffer();
      statuses.push(response.status);
      await delay(READ_INTERVAL_MS);
    }
  }
  await Promise.all(Array.from({ length: READERS }, read));
  return statuses;
}

async function rebuildView({ cell }: SystemUnderTest, { redisUrl }: Servers): Promise<ReportRow> {
  await sendToRedis(redisUrl, 'UNLINK', ...keyNames(cell.name));
  const start = performance.now();
  while (!(await cell.view.head())?.complete) await delay(READ_INTERVAL_MS);
  return limited('From an empty Redis to a whole view', (performance.now() - start) / 1000, 's', MAX.viewSeconds);
}

async function* churn(system: SystemUnderTest, minutes: number): AsyncIterable<ReportRow> {
  const start = Date.now();
  while (Date.now() < start + 60_000 * minutes) await system.rate(REQUESTS);
  const when = `in ${minutes} minutes of churn`;
  yield* peakMemory(system, `from the cold start to the end of the churn`);
  yield* longestPauses(system, start, when);
}

function peakMemory({ cell }: SystemUnderTest, when: string): ReportRow[] {
  return cell.services.map(({ name, pid }) =>
    limited(`Most memory of ${name} ${when}`, 1000 * gigabytesOf(pid, 'VmHWM'), 'MB', MAX.megabytes),
  );
}

function longestPauses({ cell }: SystemUnderTest, since: number, when: string): ReportRow[] {
  return cell.services.map(({ name, lines }) => {
    const pauses = lines.map(parseLogLine).filter(({ msg, time }) => msg === 'paused' && Number(time) >= since);
    const longest = Math.max(0, ...pauses.map(({ pauseMs }) => Number(pauseMs)));
    return limited(`Longest pause of ${name} ${when}`, longest, 'ms', MAX.pauseMs);
  });
}

function limited(measure: string, value: number, unit: string, limit: number): ReportRow {
  return { measure, reached: `${formatNumber(value)} ${unit}`, target: `at most ${limit}`, met: value <= limit };
}
