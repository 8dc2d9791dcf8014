import type { Result } from '@berth/api';
import { sumOf } from '@berth/base';
import { recordOf } from '@berth/client';
import type { Log } from '@berth/transport';
import { Rng } from '../../harness/rng.ts';
import type { Servers } from '../../integration/servers.ts';
import { generateDataset, type SyntheticDataset } from '../datasets/synthetic.ts';
import { formatNumber, median, type ReportRow } from './report.ts';
import { SystemUnderTest } from './system-under-test.ts';

const [HOSTS, RACKS, HOSTS_PER_RACK, INSTANCES_PER_HOST] = [10_000, 5, 40, 50];
const TARGET_SECONDS = 2;
const TIMEOUT_MS = 120_000;

/** Fences full racks one after another, and times each from the command until its last instance is placed again. */
export async function* measureFailover(servers: Servers): AsyncIterable<ReportRow> {
  const system = new SystemUnderTest(servers, generateDataset({ hosts: HOSTS - RACKS * HOSTS_PER_RACK }));
  try {
    await system.startBerth();
    const racks = Array.from({ length: RACKS }, (_, index) => fullRack(`rack${index}`, index, system.dataset));
    for (const { inventories, adoptions } of racks)
      for (const messages of [inventories, adoptions]) await system.load(messages, (message) => message);
    await system.cell.untilViewIsFresh();
    await system.cell.stopClient();
    const seconds: number[] = [];
    for (const { hosts } of racks) seconds.push(await secondsToRecover(hosts, system.cell.log));
    const slowest = Math.max(...seconds);
    yield {
      measure: 'A fenced rack of 40 hosts with 2,000 instances, placed again',
      reached: `${formatNumber(median(seconds))} s, at worst ${formatNumber(slowest)} s`,
      target: `at most ${TARGET_SECONDS} s`,
      met: slowest <= TARGET_SECONDS,
    };
  } finally {
    await system.stop();
  }
}

/** Each host is exactly as large as its instances, so that the other racks' instances can't restart there. */
function fullRack(rack: string, seed: number, { shapes, machines }: SyntheticDataset) {
  const random = new Rng(seed);
  const capabilities = [...new Set(machines.flatMap((machine) => [...machine.capabilities]))];
  const hosts = Array.from({ length: HOSTS_PER_RACK }, (_, index) => `${rack}-host${index}`);
  const guests = hosts.map(() => Array.from({ length: INSTANCES_PER_HOST }, () => random.pick(shapes)));
  const inventories: object[] = hosts.map((provider, index) => {
    const amounts = guests[index].map(({ resources }) => resources);
    const totals = Object.keys(amounts[0]).map((name) => [name, sumOf(amounts, (each) => each[name])]);
    return {
      type: 'provider.inventory',
      provider,
      inventory: Object.fromEntries(totals),
      capabilities,
      topology: { rack },
    };
  });
  const adoptions: object[] = hosts.flatMap((host, index) =>
    guests[index].map((shape, number) => ({
      type: 'workload.adopt',
      workload: `${host}-guest${number}`,
      ...shape,
      placements: [{ instance: 0, host, allocations: { [host]: shape.resources } }],
    })),
  );
  return { hosts, inventories, adoptions };
}

async function secondsToRecover(providers: readonly string[], log: Log): Promise<number> {
  const offsets = await log.endOffsets('results');
  const [reader, signal] = [log.reader(), AbortSignal.timeout(TIMEOUT_MS)];
  const placed = new Set<string | undefined>();
  const start = performance.now();
  await log.append([recordOf({ type: 'provider.set', providers, status: 'fenced' })]);
  while (placed.size < providers.length * INSTANCES_PER_HOST) {
    const cursors = offsets.map((offset, partition) => ({ topic: 'results' as const, partition, offset }));
    for (const { partition, next, records } of await reader.poll(cursors, 5000, signal)) {
      offsets[partition] = next;
      const results: Result[] = records.map(({ value }) => JSON.parse(String(value)));
      for (const { status, workload } of results) if (status === 'placed') placed.add(workload);
    }
  }
  return (performance.now() - start) / 1000;
}
