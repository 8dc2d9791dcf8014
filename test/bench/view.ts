// npm run bench:view -- [HOSTS]
// Measures the view alone: placement-state's publisher in this process, and a Redis of its own.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as delay } from 'node:timers/promises';
import { randomId, runAtOnce, runUntilFirstExit, systemClock } from '@berth/base';
import { type Commit, type Entity, entityKey, type InstanceEntity, StateStore } from '@berth/state';
import { readProviders } from '@berth/state/view';
import { MemoryLog, RedisView } from '@berth/transport';
import { pino } from 'pino';
import { startRedis } from '../../deploy/local/redis.ts';
import { encodeChange } from '../../services/placement-state/src/view/encoded-change.ts';
import { ViewPublisher } from '../../services/placement-state/src/view/view-publisher.ts';
import { sendToRedis } from '../harness/redis-commands.ts';
import { Rng } from '../harness/rng.ts';
import { generateDataset, type RunningInstance } from './datasets/synthetic.ts';
import { cpuSecondsOf } from './speed/system-under-test.ts';

const REQUESTS = 30_000;
const REQUESTS_PER_STEP = 200;
const PAGE = 25;

const hosts = Number(process.argv[2] ?? 100_000);
const random = new Rng(1);
const state = new StateStore();
const logger = pino({ level: 'silent' });
const context = { clock: systemClock, random: Math.random, logger, signal: new AbortController().signal };
let [sequence, serial] = [0, 0];

function entitiesOf({ name: workload, host, shape }: RunningInstance): [Entity, InstanceEntity] {
  const place = { claim: `c${++serial}`, claimedAt: Date.now(), host, allocations: { [host]: shape.resources } };
  return [
    { type: 'workload', workload, id: `request-${serial}`, arrival: serial, definition: shape },
    { type: 'instance', workload, instance: 0, state: 'starting', ...place },
  ];
}

/** Loads the state, and returns the instances to boot later. */
function load(): RunningInstance[] {
  const { machines, aggregates, instances } = generateDataset({ hosts, maxInstances: 10 * hosts });
  state.fleet.isLoading = true;
  for (const { name: provider, inventory, capabilities, zone } of machines) {
    const totals = Object.fromEntries(Object.entries(inventory).map(([name, total]) => [name, { total }]));
    state.put({ type: 'provider', provider, inventory: totals, topology: { zone } });
    state.put({ type: 'capabilities', provider, source: '', capabilities });
    state.put({ type: 'load', provider, cpu: 0.5, memory: 0.6 });
  }
  for (const { name: aggregate, hosts: members, maxInstances } of aggregates) {
    state.put({ type: 'aggregate', aggregate, metadata: { max_instances_per_host: maxInstances }, capabilities: [] });
    for (const provider of members) state.put({ type: 'membership', aggregate, provider });
  }
  for (const instance of instances) for (const entity of entitiesOf(instance)) state.put(entity);
  state.fleet.isLoading = false;
  state.fleet.refresh();
  return Array.from({ length: REQUESTS }, (_, index) => ({ ...random.pick(instances), name: `workload-${index}` }));
}

const boots = load().map(entitiesOf);
const directory = await mkdtemp(join(tmpdir(), 'berth-view-'));
const redis = await startRedis({ directory });
const view = new RedisView({ url: redis.url, cell: 'bench', logger, commandTimeoutMs: 10_000 });
const publisher = new ViewPublisher(
  {
    fleet: state.fleet,
    log: new MemoryLog({ clock: systemClock }),
    view,
    idleMs: 1000,
    confirmLeadership: async () => {},
    newGeneration: () => randomId(context),
  },
  context,
);

async function untilWritten(): Promise<void> {
  for (let head = await view.head(); !head?.complete || head.sequence < sequence; head = await view.head())
    await delay(head?.complete ? 1 : 50);
}

/** Applies one step, and returns the milliseconds of this thread that the view then took. */
async function step(entities: readonly Entity[], isRemoval = false): Promise<number> {
  const changes = entities.map((entity) => {
    const before = state.get(entity);
    if (isRemoval) state.remove(entity);
    else state.put(entity);
    return encodeChange(entityKey(entity), { before, after: isRemoval ? undefined : entity });
  });
  state.fleet.refresh();
  await delay(0);
  const start = performance.eventLoopUtilization();
  runAtOnce(publisher.capture(changes, { ledger: 'bench', sequence: ++sequence, time: Date.now() } as Commit));
  publisher.onCommitted(sequence, sequence);
  await untilWritten();
  return performance.eventLoopUtilization(start).active;
}

async function measureRequests(name: string, requests: readonly Entity[][], isRemoval = false): Promise<void> {
  const redisSeconds = cpuSecondsOf(redis.pid);
  let ownMs = 0;
  for (let first = 0; first < requests.length; first += REQUESTS_PER_STEP)
    ownMs += await step(requests.slice(first, first + REQUESTS_PER_STEP).flat(), isRemoval);
  const each = (ms: number): string => ((1000 * ms) / requests.length).toFixed(1);
  const redisMs = 1000 * (cpuSecondsOf(redis.pid) - redisSeconds);
  console.log(`${name}: ${each(ownMs)} µs here, ${each(redisMs)} µs in Redis`);
}

async function measure(): Promise<void> {
  const pauses = monitorEventLoopDelay();
  const [start, { rss }] = [performance.now(), process.memoryUsage()];
  const ownSeconds = cpuSecondsOf(process.pid);
  pauses.enable();
  await untilWritten();
  const memory = /used_memory_human:(\S+)/.exec(String(await sendToRedis(redis.url, 'INFO', 'memory')))?.[1];
  console.log(`${state.fleet.hosts.size} hosts and ${state.fleet.instanceCount} instances take ${memory} in Redis`);
  console.log(
    `a rebuild: ${((performance.now() - start) / 1000).toFixed(1)} s;`,
    `CPU ${(cpuSecondsOf(process.pid) - ownSeconds).toFixed(1)} s here, ${cpuSecondsOf(redis.pid)} s in Redis;`,
    `longest pause ${Math.round(pauses.max / 1e6)} ms;`,
    `resident memory grew by ${Math.round((process.memoryUsage().rss - rss) / 1e6)} MB`,
  );
  await measureRequests('a boot', boots);
  await measureRequests(
    'a started report',
    boots.map(([, instance]) => [{ ...instance, state: 'running' }]),
  );
  await measureRequests('a release', boots, true);
  const names = [...state.fleet.hosts.keys()];
  const joinMs = await step(names.map((provider) => ({ type: 'membership', aggregate: 'all', provider })));
  console.log(`every host joins an aggregate: ${Math.round(joinMs)} ms here`);
  const readStart = performance.now();
  for (let first = 0; first < 1000; first += PAGE) await readProviders(view, names.slice(first, first + PAGE));
  console.log(`reading 1,000 providers: ${Math.round(performance.now() - readStart)} ms`);
}

try {
  runAtOnce(publisher.capture([], { ledger: 'bench', sequence: ++sequence, time: Date.now() } as Commit));
  publisher.onCommitted(sequence, sequence);
  await runUntilFirstExit(context, [(inner) => publisher.publish(inner), measure]);
} finally {
  await view.close();
  await redis.stop();
  await rm(directory, { recursive: true });
}
