// `npm run bench:history -- EVENTS`: a gateway's queries among the events of 30 days, in an embedded cell's folder.
import { mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { systemClock } from '@berth/base';
import { archiveRecords, type HistoryLine, type Level } from '@berth/state';
import { MemoryLog, MemoryView, type OutgoingRecord, openLedgerStore } from '@berth/transport';
import { pino } from 'pino';
import { Gateway } from '../../services/gateway/src/gateway.ts';
import { Rng } from '../harness/rng.ts';

const EVENTS = Number(process.argv[2] ?? 10_000_000);
const [HOSTS, TENANTS, RUNNING, EVENTS_PER_STEP, STEPS_PER_COMMIT] = [10_000, 1000, 50_000, 20, 500];
const DAY_MS = 86_400_000;
const TARGET_MS = 1000;

const folder = await mkdtemp(join(tmpdir(), 'berth-history-'));
const log = new MemoryLog({ clock: systemClock, store: await openLedgerStore(folder) });
const start = Date.now() - 30 * DAY_MS;
const day = (days: number): string => new Date(start + days * DAY_MS).toISOString();
const rng = new Rng(1);

/** Each workload is placed, started and released, on a random host. A few tenants have most of the work. */
function* events(): Generator<[Omit<HistoryLine, 'time'>, change: number]> {
  const running: Array<Omit<HistoryLine, 'time' | 'type'>> = [];
  for (let number = 0; ; number++) {
    const tenant = `team-${rng.between(0, rng.between(0, TENANTS - 1))}`;
    const places = [{ instance: 0, host: `host-${rng.between(0, HOSTS - 1)}` }];
    const job = { workload: `job-${number}`, tenant, by: `${tenant}-ci`, places };
    const asked = { resources: { VCPU: 4, MEMORY_MB: 16_384 } };
    yield [{ type: 'placed', ...job, request: 'boot', id: crypto.randomUUID(), asked }, 1];
    yield [{ type: 'started', ...job, by: 'agent', request: 'instance.started' }, 0];
    const slot = number < RUNNING ? number : rng.between(0, RUNNING - 1);
    if (running[slot]) yield [{ type: 'released', ...running[slot], request: 'release', id: crypto.randomUUID() }, -1];
    running[slot] = job;
  }
}

async function record(): Promise<void> {
  const [source, instances] = [events(), new Map<string, number>()];
  const records: OutgoingRecord[] = archiveRecords('usage', [JSON.stringify({ time: start, reset: true, levels: [] })]);
  for (let first = 0; first < EVENTS; first += EVENTS_PER_STEP) {
    const time = start + Math.floor((first / EVENTS) * 30 * DAY_MS);
    const [lines, levels] = [[] as string[], [] as Level[]];
    while (lines.length < EVENTS_PER_STEP) {
      const [event, change] = source.next().value;
      const count = (instances.get(event.tenant) ?? 0) + change;
      instances.set(event.tenant, count);
      if (change !== 0) levels.push([event.tenant, 'VCPU', 4 * count], [event.tenant, 'MEMORY_MB', 16_384 * count]);
      lines.push(JSON.stringify({ time, ...event }));
    }
    records.push(...archiveRecords('history', lines), ...archiveRecords('usage', [JSON.stringify({ time, levels })]));
    if (records.length >= 2 * STEPS_PER_COMMIT) await log.append(records.splice(0));
  }
  await log.append(records);
}

/** Runs a gateway, which first has to catch up with both topics. */
async function withGateway(label: string, work: (url: string) => Promise<void>): Promise<void> {
  const stop = new AbortController();
  const context = { clock: systemClock, random: Math.random, logger: pino({ level: 'error' }), signal: stop.signal };
  const began = performance.now();
  let running: Promise<void> | undefined;
  const url = await new Promise<string>((onReady, reject) => {
    const options = { log, view: new MemoryView(), host: '127.0.0.1', port: 0, cellFolder: folder, onReady };
    running = new Gateway(options, context).run().catch(reject);
  });
  try {
    for (const route of ['history?limit=1', 'usage']) {
      for (;;) {
        const { error } = await (await fetch(`${url}/v1/${route}`)).json();
        if (!error) break;
        if (!error.message.includes('still reading')) throw new Error(error.message);
      }
    }
    console.log(`${label}: ${((performance.now() - began) / 1000).toFixed(1)} s`);
    await work(url);
  } finally {
    stop.abort();
    await running;
  }
}

async function measureQueries(url: string): Promise<void> {
  const queries = [
    `history?workload=job-${Math.floor(EVENTS / 6)}`,
    'history?workload=none',
    'history?provider=host-77',
    'history?provider=host-77&limit=1000',
    `history?provider=host-78&from=${day(15)}&to=${day(16)}`,
    `history?tenant=team-1&limit=1000&from=${day(15)}`,
    'history?tenant=team-960&limit=1000&order=newest',
    'history?tenant=team-1&provider=host-79',
    `usage?from=${day(3.3)}&to=${day(27.7)}`,
  ];
  for (const query of queries) {
    const began = performance.now();
    const { items } = await (await fetch(`${url}/v1/${query}`)).json();
    const elapsed = performance.now() - began;
    console.log(`${elapsed.toFixed(0).padStart(5)} ms  ${String(items.length).padStart(4)} items  ${query}`);
    if (elapsed > TARGET_MS) process.exitCode = 1;
  }
}

async function printSizes(): Promise<void> {
  const megabytesIn = async (part: string): Promise<string> => {
    let bytes = 0;
    for (const name of await readdir(folder, { recursive: true }))
      if (name.startsWith(part)) bytes += (await stat(join(folder, name))).size;
    return `${part} ${(bytes / 1e6).toFixed(0)} MB`;
  };
  const sizes = await Promise.all(['ledger.mdb', 'index/history', 'index/usage'].map(megabytesIn));
  console.log(`${sizes.join(', ')}; heap ${(process.memoryUsage().heapUsed / 1e6).toFixed(0)} MB`);
}

try {
  await record();
  await withGateway(`Indexing ${EVENTS} events on an empty disk`, async () => {});
  await withGateway('Starting again', measureQueries);
  await printSizes();
} finally {
  await log.close();
  await rm(folder, { recursive: true, force: true });
}
