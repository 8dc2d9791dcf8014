import type { Result } from '@berth/api';
import { audit } from '@berth/audit';
import type { Commit } from '@berth/state';
import { readProviders } from '@berth/state/view';
import { Redis } from 'ioredis';
import { expect, it } from 'vitest';
import type { SupervisedProcess } from '../../deploy/local/child-process.ts';
import { NEVER_ABORTED } from '../../packages/transport/src/testing/records.fixture.ts';
import { type RunningCell, WAIT_OPTIONS } from '../harness/running-cell.ts';
import { logOf, newCell, ownRedis } from './cell.fixture.ts';
import { describeWithOwnRedis, describeWithServers, servers } from './servers.ts';

const SLOTS_PER_HOST = 10;
const numbered = (prefix: string, length: number): string[] =>
  Array.from({ length }, (_, index) => `${prefix}-${index}`);

// Half of the 500 slots are bounded by an aggregate's instance limit, and half by host capacity.
const LIMITED = numbered('limited', 25);
const SMALL = numbered('small', 25);
const FLEET = [
  ...LIMITED.map((provider) => ({ type: 'provider.inventory', provider, inventory: { VCPU: 1000 } })),
  ...SMALL.map((provider) => ({ type: 'provider.inventory', provider, inventory: { VCPU: SLOTS_PER_HOST } })),
  {
    type: 'aggregate.set',
    aggregate: 'limited',
    providers: LIMITED,
    metadata: { max_instances_per_host: SLOTS_PER_HOST },
  },
];
const FULL_HOSTS = Object.fromEntries([...LIMITED, ...SMALL].map((host) => [host, SLOTS_PER_HOST]));
const BOOTS = numbered('w', 2000).map((id) => ({ type: 'boot', id, workload: id, resources: { VCPU: 1 } }));

async function startRacingSchedulers(cell: RunningCell) {
  const { writer, schedulers } = await cell.start(4);
  const share = (scheduler: SupervisedProcess): unknown =>
    logOf(scheduler).findLast(({ partitions }) => partitions)?.partitions;
  // Wait until all schedulers have partitions. Otherwise one could answer everything, with no race at all.
  await expect
    .poll(() => schedulers.map(share), WAIT_OPTIONS)
    .toEqual(Array(4).fill([expect.any(Number), expect.any(Number)]));
  await cell.sendTogether(FLEET);
  return { writer, schedulers };
}

/**
 * Returns the boots' results once no more can come: the schedulers have stopped, and placement-state has read their
 * last claim.
 */
async function finalResults(cell: RunningCell, schedulers: readonly SupervisedProcess[]): Promise<Result[]> {
  await Promise.all(schedulers.map((scheduler) => scheduler.stop()));
  const [claimsEnd = 0] = await cell.log.endOffsets('claims');
  const claimsPosition = async (): Promise<number | undefined> =>
    (await cell.read<Commit>('ledger')).at(-1)?.positions.claims;
  await expect.poll(claimsPosition, WAIT_OPTIONS).toBeGreaterThanOrEqual(claimsEnd);
  return (await cell.results()).filter(({ workload }) => workload !== undefined);
}

function countByName(names: readonly string[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const name of names) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}

function expectEverySlotFilledOnce(results: readonly Result[]): void {
  expect(results.map(({ id }) => id).sort()).toEqual(BOOTS.map(({ id }) => id).sort());
  expect(countByName(results.map(({ status }) => status))).toEqual({ placed: 500, refused: 1500 });
  expect(countByName(results.flatMap(({ placements = [] }) => placements.map(({ host }) => host)))).toEqual(FULL_HOSTS);
}

async function expectViewToAgree(cell: RunningCell, results: readonly Result[]): Promise<void> {
  const answered = results.flatMap(({ workload, placements }) => (placements ? [[workload, placements]] : []));
  const shown = (await cell.workloads()).map(({ workload, instances }) => [
    workload,
    instances.map(({ instance, claim, host, allocations }) => ({ instance, claim, host, allocations })),
  ]);
  expect(Object.fromEntries(shown)).toEqual(Object.fromEntries(answered));
  const { rows } = await readProviders(cell.view, Object.keys(FULL_HOSTS));
  const used = rows.map((host) => [host?.provider, host?.inventory.VCPU?.used]);
  expect(Object.fromEntries(used)).toEqual(FULL_HOSTS);
}

async function flush(url: string): Promise<void> {
  const redis = new Redis(url);
  await redis.flushall().finally(() => redis.disconnect());
}

describeWithServers('four schedulers racing 2,000 requests for 500 slots', () => {
  it('place exactly 500, keep the instance limits and answer each request once', async () => {
    const cell = newCell();
    const { schedulers } = await startRacingSchedulers(cell);

    await cell.sendTogether(BOOTS);

    const results = await finalResults(cell, schedulers);
    expectEverySlotFilledOnce(results);
    await expectViewToAgree(cell, results);
  });

  describeWithOwnRedis('when placement-state is killed midway and Redis is flushed', () => {
    it('still place exactly 500, and the rebuilt view matches the results', async () => {
      const redis = await ownRedis();
      const cell = newCell({ ...servers(), redisUrl: redis.url });
      const { writer, schedulers } = await startRacingSchedulers(cell);

      // Send fewer requests than there are slots first, so that the kill comes midway however fast they are answered.
      const early = BOOTS.slice(0, 400).map((boot) => cell.sendOne(boot));
      await Promise.race(early);
      expect(await writer.stop('SIGKILL')).toBe(137);
      await flush(redis.url);
      const late = cell.sendTogether(BOOTS.slice(early.length));
      cell.launch('placement-state');
      await Promise.all([...early, late]);

      const results = await finalResults(cell, schedulers);
      expectEverySlotFilledOnce(results);
      await expectViewToAgree(cell, results);
    });
  });
});

describeWithServers('four schedulers racing 2,000 requests of four tenants for room in their limits', () => {
  it("fill each limit exactly, and a parent's too, and never pass one", async () => {
    const cell = newCell();
    const { schedulers } = await startRacingSchedulers(cell);
    const tenants = [
      { tenant: 'solo', limit: { VCPU: 101 } },
      { tenant: 'org', limit: { VCPU: 203 } },
      { tenant: 'capped', parent: 'org', limit: { VCPU: 17 } },
      { tenant: 'open', parent: 'org' },
    ];
    await cell.sendTogether(tenants.map((settings) => ({ type: 'tenant.set', ...settings })));
    const boots = BOOTS.map((boot, index) => ({ ...boot, tenant: tenants[index % tenants.length]?.tenant }));

    await cell.sendTogether(boots);

    const results = await finalResults(cell, schedulers);
    expect(countByName(results.map(({ status, reason }) => reason?.code ?? status))).toEqual({
      placed: 101 + 203,
      'over-quota': BOOTS.length - 101 - 203,
    });
    const placed = countByName(results.flatMap(({ status, tenant = '' }) => (status === 'placed' ? tenant : [])));
    expect(placed.solo).toBe(101);
    // Its siblings may fill the parent's limit first.
    expect(placed.capped ?? 0).toBeLessThanOrEqual(17);
    expect(await audit(cell.log, cell.view, NEVER_ABORTED)).toMatchObject({ violations: [], flags: [] });
  });
});

describeWithServers('four schedulers racing for the room beside the spare room', () => {
  it('leave room for the loss of any host, and then restart the fullest', async () => {
    const cell = newCell();
    const { schedulers } = await startRacingSchedulers(cell);
    await cell.sendOne({ type: 'policy.set', policy: { spare: { level: 'host' } } });

    const results = await cell.sendTogether(BOOTS.slice(0, 800).map((boot) => ({ ...boot, preemptible: false })));

    const placed = countByName(results.flatMap(({ placements = [] }) => placements.map(({ host }) => host)));
    const total = Object.values(placed).reduce((sum, count) => sum + count);
    expect(total).toBeLessThanOrEqual(500 - SLOTS_PER_HOST);
    expect(total).toBeGreaterThanOrEqual(0.95 * (500 - SLOTS_PER_HOST));
    const [[fullest]] = Object.entries(placed).sort((a, b) => b[1] - a[1]);
    await cell.sendOne({ type: 'provider.set', provider: fullest, status: 'fenced' });
    const running = async () => (await cell.workloads()).filter(({ instances }) => instances.length > 0).length;
    await expect.poll(running, WAIT_OPTIONS).toBe(total);
    await finalResults(cell, schedulers);
    expect(await audit(cell.log, cell.view, NEVER_ABORTED)).toMatchObject({ violations: [] });
  });
});
