import type { Topic } from '@berth/api';
import { startVirtualCluster, type VirtualCluster } from '@berth/simulator';
import { expect, onTestFinished, test } from 'vitest';

const BOOT = { type: 'boot', workload: 'web', resources: { VCPU: 2 } };
const APART = [{ name: 'g', policy: 'anti-affinity' }];

async function startWithHost(): Promise<VirtualCluster> {
  const cluster = await startVirtualCluster();
  onTestFinished(() => cluster.stop());
  await cluster.sendOne({ type: 'provider.inventory', provider: 'h1', inventory: { VCPU: 5 } });
  return cluster;
}

async function read({ log, context }: VirtualCluster, topic: Topic) {
  const reader = log.reader();
  const [slice] = await reader.poll([{ topic, partition: 0, offset: 0 }], 0, context.signal);
  await reader.close();
  return (slice?.records ?? []).map(({ value }) => JSON.parse(String(value)));
}

/** Writes to `claims` as another scheduler would, and returns the new results. */
async function submit(cluster: VirtualCluster, ...claims: unknown[]) {
  const before = (await read(cluster, 'results')).length;
  await cluster.log.append(claims.map((claim) => ({ topic: 'claims', key: null, value: JSON.stringify(claim) })));
  await cluster.advance(0);
  return (await read(cluster, 'results')).slice(before);
}

const on = (host: string, VCPU = 2, instance = 0) => ({ instance, host, allocations: { [host]: { VCPU } } });

/** The claim's source is a partition that the cluster's own scheduler doesn't read. */
function claimFor(fields: object, placements: object[], offset = 0) {
  const request = { ...BOOT, ...fields };
  return {
    type: 'claim',
    id: `r${offset}`,
    workload: request.workload,
    source: { partition: 7, from: offset, offset },
    request,
    placements,
  };
}

async function namesOfWorkloads(cluster: VirtualCluster): Promise<string[]> {
  return (await cluster.workloads()).map(({ workload }) => workload);
}

test('a claim that fits is accepted, whoever wrote it', async () => {
  const cluster = await startWithHost();
  expect(await submit(cluster, claimFor({}, [on('h1')]))).toMatchObject([{ status: 'placed', placements: [on('h1')] }]);
});

test.for<[string, object, object[]]>([
  ['names an unknown host', {}, [on('h9')]],
  ['allocates less than was asked for', {}, [on('h1', 1)]],
  ['allocates more than was asked for', {}, [on('h1', 3)]],
  ['draws on a provider that it does not name as a supplier', {}, [{ ...on('h9'), host: 'h1' }]],
  ['places too few instances', { count: 2 }, [on('h1')]],
  ['places too many instances', {}, [on('h1'), on('h1', 2, 1)]],
  ['numbers an instance twice', { count: 2 }, [on('h1'), on('h1')]],
  ['fits only one instance at a time', { count: 3 }, [on('h1'), on('h1', 2, 1), on('h1', 2, 2)]],
  ['ignores a capability', { capabilities: { require: ['storage:ssd'] } }, [on('h1')]],
  ['breaks its own group rule', { count: 2, groups: APART }, [on('h1'), on('h1', 2, 1)]],
])('a claim that %s is rejected, and its request stays unsettled', async ([, fields, placements]) => {
  const cluster = await startWithHost();
  expect(await submit(cluster, claimFor(fields, placements))).toEqual([]);
  expect(await namesOfWorkloads(cluster)).toEqual([]);
  const whole = claimFor({ resources: { VCPU: 5 } }, [on('h1', 5)]);
  expect(await submit(cluster, whole)).toMatchObject([{ status: 'placed' }]);
});

test.for<[string, object, object | undefined, string[]]>([
  ['capacity', {}, undefined, ['a', 'b']],
  ['a group rule', { groups: APART }, undefined, ['a']],
  ['the instance limit', {}, { maxInstancesPerHost: 1 }, ['a']],
  ['the I/O limit', {}, { maxIoOpsPerHost: 1 }, ['a']],
])(
  'claims decided on the same state are accepted only as far as %s allows',
  async ([, fields, policy = {}, winners]) => {
    const cluster = await startWithHost();
    await cluster.sendOne({ type: 'policy.set', policy });
    await submit(
      cluster,
      ...['a', 'b', 'c'].map((workload, offset) => claimFor({ ...fields, workload }, [on('h1')], offset)),
    );
    expect(await namesOfWorkloads(cluster)).toEqual(winners);
  },
);

test('a request is settled once, even if earlier ones are still unsettled', async () => {
  const cluster = await startWithHost();
  const [early, late] = [claimFor({ workload: 'a' }, [on('h1')], 0), claimFor({ workload: 'b' }, [on('h1')], 1)];
  expect(await submit(cluster, late, late, early, late, early)).toMatchObject([{ workload: 'b' }, { workload: 'a' }]);
});

test('claims that are delivered again a day later have no result and no effect', async () => {
  const cluster = await startWithHost();
  await cluster.sendOne(BOOT);
  await cluster.sendOne({ type: 'release', workload: 'web' });
  const [boot, release] = await read(cluster, 'claims');
  await cluster.advance(86_400);

  expect(await submit(cluster, boot)).toEqual([]);
  expect(await cluster.sendOne({ ...BOOT, resources: { VCPU: 5 } })).toMatchObject({ status: 'placed' });
  expect(await submit(cluster, release)).toEqual([]);
  expect(await namesOfWorkloads(cluster)).toEqual(['web']);
});

test.for<[string, unknown]>([
  ['is no claim', 'nonsense'],
  ['has no source', { ...claimFor({}, [on('h1')]), source: undefined }],
  ['allocates a negative amount', claimFor({}, [on('h1', -2)])],
  ['holds an invalid request', claimFor({ resources: {} }, [on('h1')])],
])('a record that %s gets an invalid result and a dead letter, and stops nothing', async ([, record]) => {
  const cluster = await startWithHost();
  expect(await submit(cluster, record)).toMatchObject([{ status: 'invalid' }]);
  expect(await read(cluster, 'dead-letters')).toMatchObject([{ reason: { code: 'invalid' } }]);
  expect(await cluster.sendOne(BOOT)).toMatchObject({ status: 'placed' });
});

const host = (VCPU: number) => ({ type: 'provider.inventory', provider: 'h1', inventory: { VCPU } });

test('a shedding claim from a stale scheduler, for the wrong priority, is rejected', async () => {
  const cluster = await startVirtualCluster();
  onTestFinished(() => cluster.stop());
  await cluster.sendOne({ type: 'policy.set', policy: { overCapacity: 'shed' } });
  await cluster.sendOne(host(2));
  await cluster.sendOne({ type: 'boot', workload: 'high', resources: { VCPU: 1 }, priority: 1 });
  await cluster.sendOne({ type: 'boot', workload: 'low', resources: { VCPU: 1 } });

  const shedding = { type: 'shedding', workload: 'high', instance: 0, claim: 'c1' };
  await cluster.log.append([
    { topic: 'reports', key: null, value: JSON.stringify(host(1)) },
    { topic: 'claims', key: null, value: JSON.stringify(shedding) },
  ]);
  await cluster.advance(0);

  expect(cluster.takeNotifications()).toMatchObject([
    { provider: 'h1', warnings: [expect.stringContaining('over capacity')] },
    { workload: 'low', status: 'evicted' },
  ]);
});

test('placement-state looks for no similar name itself', async () => {
  const cluster = await startWithHost();
  const { placements: _, ...claim } = claimFor({ near: ['h11'] }, []);
  expect(await submit(cluster, { ...claim, type: 'referral' })).toMatchObject([
    { reason: { code: 'unknown-provider', message: 'near: no provider is named h11' } },
  ]);
});

test('a second copy of the reservation for a stuck instance changes nothing', async () => {
  const cluster = await startWithHost();
  await cluster.sendOne(BOOT);
  await cluster.sendOne({ type: 'provider.inventory', provider: 'h2', inventory: { VCPU: 2 } });
  await cluster.sendOne({ ...BOOT, workload: 'other', hosts: { only: ['h2'] } });
  await cluster.sendOne({ type: 'provider.set', provider: 'h1', status: 'draining' });
  await cluster.advance(301);
  const reservation = (await read(cluster, 'claims')).findLast(({ type }) => type === 'reservation');
  expect(reservation).toMatchObject({ workload: 'web', blockers: 1 });

  const [end] = await cluster.log.endOffsets('ledger');
  await submit(cluster, reservation);
  expect(await cluster.log.endOffsets('ledger')).toEqual([end + 1]);
});

test("a request goes into its claim in its sender's words, whatever surrounds them", async () => {
  const cluster = await startWithHost();
  const value = '\ufeff {"type": "boot", "workload": "web", "resources": {"vcpu": 2, "GPU": 0}}\n';
  await cluster.log.append([{ topic: 'requests', key: 'web', value }]);
  await cluster.advance(0);
  expect(await read(cluster, 'claims')).toMatchObject([{ request: { resources: { vcpu: 2, GPU: 0 } } }]);
  expect(await cluster.workloads()).toMatchObject([{ workload: 'web', instances: [on('h1')] }]);
});
