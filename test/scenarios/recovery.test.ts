import type { VirtualCluster } from '@berth/simulator';
import { readWorkloads } from '@berth/state/view';
import { expect, test } from 'vitest';
import { boot, clusterAfter, host, notificationsAfter, policy, providerOf, report } from './cluster.fixture.ts';

const HEARTBEAT = { type: 'provider.heartbeat', provider: 'h1' };

async function countOf({ view }: VirtualCluster, workload: string): Promise<number> {
  return (await readWorkloads(view, [workload])).rows[0]?.entity.definition.count ?? 1;
}

test('a host is flapping from its second outage, until it has stayed up for an hour', async () => {
  const cluster = await clusterAfter(host('h1', 2, { ttlSeconds: 30 }));
  await cluster.advance(60);
  await cluster.sendOne(HEARTBEAT);
  expect((await providerOf(cluster, 'h1')).flappingUntil).toBeUndefined();

  await cluster.advance(7200);
  await cluster.sendOne(host('h1', 2));
  const until = new Date(cluster.clock.now() + 3_600_000).toISOString();
  await cluster.restart('placement-state', 10);

  expect((await providerOf(cluster, 'h1')).flappingUntil).toBe(until);
  await cluster.advance(3600);
  expect((await providerOf(cluster, 'h1')).flappingUntil).toBeUndefined();
});

test('each provider of one drain command is answered drained', async () => {
  const cluster = await clusterAfter(host('h1', 1), boot('a', 1), host('h2', 1), host('h3', 1));
  const drain = { type: 'provider.set', id: 'both', providers: ['h1', 'h2'], status: 'draining' };

  const results = await notificationsAfter(cluster, drain, report('started', 'h3', 'a'));

  expect(results.filter(({ status }) => status === 'drained')).toMatchObject([
    { id: 'both', provider: 'h2' },
    { id: 'both', provider: 'h1' },
  ]);
});

test.for([{}, { providers: [] }, { provider: 'h1', providers: ['h1'] }])(
  'provider.set with %j is invalid',
  async (names) => {
    const cluster = await clusterAfter(host('h1', 1));
    expect(await cluster.sendOne({ type: 'provider.set', ...names, status: 'fenced' })).toMatchObject({
      status: 'invalid',
    });
  },
);

test("a workload's count follows the instances that are released, finish or are given up", async () => {
  const cluster = await clusterAfter(policy({ maxStartAttempts: 1 }), host('h1', 8), boot('a', 1, { count: 5 }));
  const counts: number[] = [];

  for (const message of [
    { type: 'release', workload: 'a', instances: [0, 9] },
    { type: 'instance.finished', provider: 'h1', workload: 'a', instance: 1 },
    report('failed', 'h1', 'a', 2),
  ]) {
    await cluster.sendOne(message);
    counts.push(await countOf(cluster, 'a'));
  }

  expect(counts).toEqual([4, 3, 2]);
});

test('a built-in constraint is refused as such by policy.set', async () => {
  const cluster = await clusterAfter();
  const result = await cluster.sendOne(policy({ constraints: { groups: false } }));
  expect(result.reason?.message).toContain('groups is built in');
});

test('a flood of lower requests does not take the room of a failover', async () => {
  const shapes = Array.from({ length: 40 }, (_, index) => boot(`vm${index}`, index + 1, { priority: 5 }));
  const cluster = await clusterAfter(policy({ preemption: false }), host('h1', 820), ...shapes, host('h2', 820));
  const flood = Array.from({ length: 1500 }, (_, index) => boot(`low${index}`, 1));

  await cluster.sendTogether([{ type: 'provider.set', provider: 'h1', status: 'fenced' }, ...flood]);

  expect((await cluster.workloads()).map(({ workload, status }) => [workload.slice(0, 2), status])).toEqual(
    shapes.map(() => ['vm', 'placed']),
  );
});
