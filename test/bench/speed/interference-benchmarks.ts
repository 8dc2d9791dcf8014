// How long one caller's heavy requests hold up another caller's plain boots. Both use the gateway, without a tenant.
import { setTimeout as delay } from 'node:timers/promises';
import type { Result } from '@berth/api';
import { freePort, LOOPBACK } from '../../../deploy/local/loopback.ts';
import { RunningCell } from '../../harness/running-cell.ts';
import type { Servers } from '../../integration/servers.ts';
import { formatNumber, median, type ReportRow } from './report.ts';

const [HOSTS, FEW_HOSTS, VCPUS, HOSTS_PER_RACK] = [10_000, 1000, 64, 40];
const [MAX_DELAY_MS, MAX_DECISION_MS] = [250, 1000];
const PROBE_GAP_MS = 20;
/** Work that a request leaves behind, such as the retries of a wait, is measured for this many further boots. */
const PROBES_AFTERWARDS = 10;
const WARM_UP_BOOTS = 3000;

interface Case {
  readonly measure: string;
  readonly messages: readonly object[];
  readonly status: Result['status'];
  /** Whether it must be decided within `MAX_DECISION_MS`. */
  readonly isTimed?: boolean;
}

const times = <Item>(length: number, make: (index: number) => Item): Item[] =>
  Array.from({ length }, (_, index) => make(index));
const boot = (workload: string, more: object = {}): object => ({
  type: 'boot',
  workload,
  resources: { VCPU: 1 },
  ...more,
});
const onOneHost = (name: string): object => ({ count: 100, groups: [{ name, policy: 'affinity' }] });
const group = (name: string, policy: string, level: string): object => ({ name, policy, level, soft: true });

const ON_EMPTY_HOSTS: readonly Case[] = [
  {
    measure: '100 instances with a host affinity that no host can hold',
    messages: [boot('together', onOneHost('together'))],
    status: 'refused',
    isTimed: true,
  },
  {
    measure: 'The same with `wait`',
    messages: [boot('waiting', { ...onOneHost('waiting'), wait: true })],
    status: 'waiting',
    isTimed: true,
  },
  {
    measure: '1,000 instances with a soft anti-affinity by rack',
    messages: [boot('apart', { count: 1000, groups: [group('apart', 'anti-affinity', 'rack')] })],
    status: 'placed',
    isTimed: true,
  },
  {
    measure: '1,000 instances with a soft affinity, two to a host',
    messages: [boot('near', { count: 1000, resources: { VCPU: 30 }, groups: [group('near', 'affinity', 'host')] })],
    status: 'placed',
  },
  {
    measure: '20,000 plain boots in one POST',
    messages: times(20_000, (index) => boot(`bulk${index}`)),
    status: 'placed',
  },
];

const ON_FULL_HOSTS: Case = {
  measure: '2,000 waits of different shapes on 1,000 full hosts',
  messages: times(2000, (index) => boot(`wait${index}`, { resources: { VCPU: 2, MEMORY_MB: 1 + index }, wait: true })),
  status: 'waiting',
};

/** Even amounts can't fill devices of odd sizes, which the search finds out only by trying. */
const DEVICE_SIZES = [363, 365, 367, 369, 371, 373, 375, 375];
const ON_HOSTS_WITH_DEVICES: Case = {
  measure: '24 parts whose search reaches its bound, on 1,000 hosts with 8 devices',
  messages: [boot('puzzle', { parts: times(24, (index) => ({ resources: { GPU_MILLI: 100 + 2 * index } })) })],
  status: 'refused',
};

export async function* measureInterference(servers: Servers): AsyncIterable<ReportRow> {
  yield* measureIn(servers, times(HOSTS, inventoryOf), [], ON_EMPTY_HOSTS);
  // Each host keeps one VCPU, which is enough for the plain boots and too little for the waits.
  const filling = boot('filling', { count: FEW_HOSTS, resources: { VCPU: VCPUS - 1 } });
  yield* measureIn(servers, times(FEW_HOSTS, inventoryOf), [filling], [ON_FULL_HOSTS]);
  yield* measureIn(servers, times(FEW_HOSTS, inventoryWithDevicesOf), [], [ON_HOSTS_WITH_DEVICES]);
}

async function* measureIn(
  servers: Servers,
  inventories: readonly object[],
  preparations: readonly object[],
  cases: readonly Case[],
): AsyncIterable<ReportRow> {
  const cell = new RunningCell(servers);
  try {
    const port = await freePort();
    await Promise.all([cell.start(), cell.launch('gateway', '--port', String(port)).ready]);
    await cell.sendTogether(inventories);
    await cell.untilViewIsFresh();
    await cell.stopClient();
    const post = async (messages: readonly object[]): Promise<string> => {
      const request = {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(messages),
      };
      const response = await fetch(`http://${LOOPBACK}:${port}/v1/messages?together=true`, request);
      if (!response.ok) throw new Error(`the gateway answered ${response.status}: ${await response.text()}`);
      return response.text();
    };
    const warmUp = times(WARM_UP_BOOTS, (index) => `warm${index}`);
    await post(warmUp.map((name) => boot(name)));
    await post(warmUp.map((workload) => ({ type: 'release', workload })));
    if (preparations.length > 0) expectAll(await post(preparations), 'placed');
    for (const each of cases) yield* measure(each, post);
  } finally {
    await cell.stop();
  }
}

async function* measure(
  { measure: name, messages, status, isTimed }: Case,
  post: (messages: readonly object[]) => Promise<string>,
): AsyncIterable<ReportRow> {
  const start = performance.now();
  let decisionMs: number | undefined;
  const heavy = post(messages).finally(() => {
    decisionMs = performance.now() - start;
  });
  // The loop below would otherwise leave a failure unhandled.
  heavy.catch(() => {});
  const delays: number[] = [];
  for (let afterwards = 0; afterwards < PROBES_AFTERWARDS; afterwards += decisionMs === undefined ? 0 : 1) {
    await delay(PROBE_GAP_MS);
    const sentAt = performance.now();
    expectAll(await post([boot('probe')]), 'placed');
    delays.push(performance.now() - sentAt);
    await post([{ type: 'release', workload: 'probe' }]);
  }
  expectAll(await heavy, status);
  const longest = Math.max(...delays);
  yield {
    measure: name,
    reached:
      `decided in ${formatNumber(decisionMs as number)} ms; ${delays.length} other boots took ` +
      `${formatNumber(median(delays))} ms, at worst ${formatNumber(longest)} ms`,
    target: `${isTimed ? `decided in ${formatNumber(MAX_DECISION_MS)} ms, and ` : ''}others at most ${MAX_DELAY_MS} ms`,
    met: longest <= MAX_DELAY_MS && (!isTimed || (decisionMs as number) <= MAX_DECISION_MS),
  };
}

function expectAll(results: string, status: Result['status']): void {
  const unexpected = (JSON.parse(results) as Result[]).find((result) => result.status !== status);
  if (unexpected) throw new Error(`expected ${status}, but got ${JSON.stringify(unexpected)}`);
}

function inventoryWithDevicesOf(index: number): object {
  const children = DEVICE_SIZES.map((GPU_MILLI, device) => ({
    provider: `gpu${index}-${device}`,
    inventory: { GPU_MILLI },
  }));
  return { ...inventoryOf(index), children };
}

function inventoryOf(index: number): object {
  const rack = Math.floor(index / HOSTS_PER_RACK);
  return {
    type: 'provider.inventory',
    provider: `host${String(index).padStart(5, '0')}`,
    inventory: { VCPU: VCPUS, MEMORY_MB: 256_000 },
    topology: { zone: `zone${rack % 3}`, rack: `rack${rack}` },
    ttlSeconds: 3600,
  };
}
