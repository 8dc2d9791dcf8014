// `npm run bench:bodies`: how long the worst bodies within the limits delay a gateway's other callers.
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { type IncomingMessage, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Command } from 'commander';
import type { SupervisedProcess } from '../../deploy/local/child-process.ts';
import { parseLogLine, startService } from '../../deploy/local/service-process.ts';
import { RunningCell } from '../harness/running-cell.ts';
import { obtainServers } from '../integration/shared-servers.ts';

const HOSTS = 1000;
const PROBE_PAUSE_MS = 5;
/** The probes first run alone, to warm up and then to show the machine's own noise. */
const IDLE_MS = 3000;

const repeat = (count: number, item: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => item(index)).join();
const keys = (count: number): string => repeat(count, (index) => `"k${index.toString(36)}":1`);
const names = (count: number): string => repeat(count, (index) => `"n${index.toString(36)}"`);
const boot = (fields: string): string => `{"type":"boot","workload":"a","resources":{"VCPU":1},${fields}}`;
const heartbeats = (): string =>
  `[${repeat(100_000, (index) => `{"type":"provider.heartbeat","provider":"h${index % HOSTS}"}`)}]`;

const CASES: Array<[name: string, path: string, body: () => string, copies?: number]> = [
  ['1.5 million keys', 'messages', () => boot(keys(1_500_000))],
  ['the same, 6 at once', 'messages', () => boot(keys(1_500_000)), 6],
  ['a million levels', 'messages', () => '['.repeat(1e6) + ']'.repeat(1e6)],
  ['one string', 'messages', () => boot(`"spec":"${'\\u00e9'.repeat(2_700_000)}"`)],
  ['long integers', 'messages', () => boot(`"spec":[${repeat(750_000, () => '18446744073709551615')}]`)],
  ['100,000 reports', 'messages', heartbeats],
  ['100,000 reports, together', 'messages?together=true', heartbeats],
  ['100,000 invalid boots, together', 'messages?together=true', () => `[${repeat(100_000, () => boot('"cuont":1'))}]`],
  ['16 boots of 100,000 unknown fields', 'messages', () => `[${repeat(16, () => boot(keys(100_000)))}]`],
  ['16 boots of 100,000 classes', 'messages', () => `[${repeat(16, () => boot(`"resources":{${keys(100_000)}}`))}]`],
  ['a shape of 1.5 million keys', 'capacity', () => `{"resources":{${keys(1_500_000)}}}`],
  ['a shape of 100,000 unknown fields', 'capacity', () => `{${keys(100_000)}}`],
  ['a shape of 100,000 hosts', 'capacity', () => `{"resources":{"VCPU":1},"hosts":{"except":[${names(100_000)}]}}`],
  [
    'a shape of 1,000 aggregates',
    'capacity',
    () => `{"resources":{"VCPU":1},"aggregates":{"forbid":[${names(1000)}]}}`,
  ],
];

/** `fetch` would copy a large body, and so delay this process's own probes. */
async function post(url: string, body: string | Buffer): Promise<number | undefined> {
  const [response] = (await once(request(url, { method: 'POST' }).end(body), 'response')) as [IncomingMessage];
  await once(response.resume(), 'end');
  return response.statusCode;
}

/** Repeats the call until the work is done, and returns its longest time. */
async function slowestDuring(work: Promise<unknown>, call: () => Promise<unknown>): Promise<number> {
  let [slowest, isDone] = [0, false];
  void work.finally(() => (isDone = true));
  while (!isDone) {
    const start = performance.now();
    await call();
    slowest = Math.max(slowest, performance.now() - start);
    await delay(PROBE_PAUSE_MS);
  }
  return Math.round(slowest);
}

async function measure(gateway: SupervisedProcess, only = ''): Promise<void> {
  await gateway.ready;
  const url = `${gateway.lines.map(parseLogLine).find((entry) => entry.url)?.url}/v1`;
  const inventory = (index: number): string =>
    `{"type":"provider.inventory","provider":"h${index}","inventory":{"VCPU":64}}`;
  await post(`${url}/messages`, `[${repeat(HOSTS, inventory)}]`);
  await post(`${url}/capacity`, '{"resources":{"VCPU":1}}');
  const probeDuring = (work: Promise<unknown>): Promise<number[]> =>
    Promise.all([
      slowestDuring(work, async () => (await fetch(`${url}/providers/h0/assignments`)).text()),
      slowestDuring(work, () => post(`${url}/messages`, '{"type":"provider.heartbeat","provider":"h0"}')),
    ]);
  await probeDuring(delay(IDLE_MS));
  const [idleReadMs, idleWriteMs] = await probeDuring(delay(IDLE_MS));
  const rows: Record<string, object> = { none: { 'slowest read, ms': idleReadMs, 'slowest write, ms': idleWriteMs } };
  for (const [name, path, makeBody, copies = 1] of CASES.filter(([name]) => name.includes(only))) {
    const body = Buffer.from(makeBody());
    const start = performance.now();
    const posts = Promise.all(Array.from({ length: copies }, () => post(`${url}/${path}`, body)));
    const [readMs, writeMs] = await probeDuring(posts);
    const peakKb = /VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${gateway.pid}/status`, 'utf8'))?.[1];
    rows[name] = {
      MB: Number((body.length / 2 ** 20).toFixed(1)),
      status: [...new Set(await posts)].join(),
      seconds: Number(((performance.now() - start) / 1000).toFixed(1)),
      'slowest read, ms': readMs,
      'slowest write, ms': writeMs,
      'peak MB so far': Math.round(Number(peakKb) / 1024),
    };
  }
  console.table(rows);
}

async function measureEmbedded(only: string | undefined): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'berth-bodies-'));
  const cell = startService(['up', '--port=0', `--data-dir=${folder}`]);
  await measure(cell, only).finally(() => cell.stop().then(() => rm(folder, { recursive: true })));
}

async function measureCluster(only: string | undefined): Promise<void> {
  const cleanUps: Array<() => Promise<unknown>> = [];
  try {
    const cell = new RunningCell(await obtainServers((cleanUp) => cleanUps.unshift(cleanUp)));
    cleanUps.unshift(() => cell.stop());
    await cell.start();
    await cell.stopClient();
    await measure(cell.launch('gateway', '--port=0'), only);
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}

const { embedded, only } = new Command()
  .option('--embedded', 'measure berth up, whose scheduler shares the thread, instead of a gateway on Kafka and Redis')
  .option('--only <text>', 'the bodies whose name has this text')
  .parse()
  .opts<{ embedded?: boolean; only?: string }>();
await (embedded ? measureEmbedded(only) : measureCluster(only));
