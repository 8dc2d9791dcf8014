import { pluginsOf } from '@berth/engine';
import { startVirtualCluster, type VirtualClusterOptions } from '@berth/simulator';
import { describe, expect, onTestFinished, test } from 'vitest';

async function start(options: VirtualClusterOptions, ...messages: object[]) {
  const cluster = await startVirtualCluster(options);
  onTestFinished(() => cluster.stop());
  const send = async (...all: object[]) => {
    const results = [];
    for (const message of all) results.push(await cluster.sendOne(message));
    return results;
  };
  await send(host('h1'), ...messages);
  const running = async () =>
    (await cluster.workloads()).filter(({ instances }) => instances.length > 0).map(({ workload }) => workload);
  return { cluster, send, running };
}

const host = (provider: string) => ({ type: 'provider.inventory', provider, inventory: { VCPU: 4 } });
const boot = (workload: string, VCPU: number, fields = {}) => ({
  type: 'boot',
  workload,
  resources: { VCPU },
  ...fields,
});
const withPlugin = (plugin: object) => ({ plugins: pluginsOf(new Map([['plugin.js', plugin]])) });

describe.for([Number.POSITIVE_INFINITY, 1])(
  'after a restart, with a snapshot every %d records',
  (snapshotAfterRecords) => {
    const startAndRestart = async (...messages: object[]) => {
      const started = await start({ snapshotAfterRecords }, ...messages);
      await started.cluster.advance(120);
      await started.cluster.restart('placement-state');
      await started.cluster.restart('scheduler');
      return started;
    };

    test("names, and a parent's limit, hold as before", async () => {
      const { send } = await startAndRestart(
        { type: 'tenant.set', tenant: 'red' },
        { type: 'tenant.set', tenant: 'lab', limit: { VCPU: 2 } },
        { type: 'tenant.set', tenant: 'red', parent: 'lab' },
        boot('web', 1, { tenant: 'blue' }),
        boot('web', 2, { tenant: 'red' }),
      );
      const results = await send(boot('db', 1, { tenant: 'lab' }), { type: 'release', workload: 'web' });
      expect(results.map(({ reason }) => reason?.code)).toEqual(['over-quota', 'conflict']);
    });

    test('a duration ends and a booking starts', async () => {
      const { cluster, running } = await startAndRestart(
        boot('job', 4, { durationSeconds: 600, preemptible: false }),
        boot('demo', 4, { startAt: '2026-01-01T00:10:00Z', durationSeconds: 60 }),
      );
      await cluster.advance(480);
      expect(await running()).toEqual(['demo']);
    });

    test('recent use still counts', async () => {
      const { send, running } = await startAndRestart(
        { type: 'tenant.set', tenant: 'red' },
        { type: 'tenant.set', tenant: 'blue' },
        boot('first', 4, { tenant: 'red' }),
        boot('again', 4, { tenant: 'red', wait: true }),
        boot('newcomer', 4, { tenant: 'blue', wait: true }),
      );
      await send({ type: 'release', workload: 'first' });
      expect(await running()).toEqual(['newcomer']);
    });
  },
);

test('the owner is told how an instance ended, and the host is not blamed', async () => {
  const { cluster, send } = await start({}, { type: 'policy.set', policy: { maxHostFailures: 1 } }, boot('job', 1));
  await send({
    type: 'instance.finished',
    provider: 'h1',
    workload: 'job',
    instance: 0,
    exitCode: 1,
    message: 'no input',
  });
  expect(cluster.takeNotifications()).toMatchObject([
    {
      workload: 'job',
      status: 'released',
      reason: { code: 'finished' },
      outcome: 'failed',
      exitCode: 1,
      message: 'no input',
      stopped: [{ instance: 0, claim: 'c1', host: 'h1' }],
      time: '2026-01-01T00:00:00.000Z',
    },
  ]);
  expect(await send(boot('next', 1))).toMatchObject([{ status: 'placed' }]);
});

test('the owner of a booking is told when its room is lost, and when it has other room', async () => {
  const { cluster, send } = await start({}, boot('demo', 4, { startAt: '2026-01-02T00:00:00Z', durationSeconds: 60 }));
  await send({ type: 'provider.set', provider: 'h1', status: 'draining' }, host('h2'));
  const told = cluster.takeNotifications().filter(({ workload }) => workload === 'demo');
  expect(told.map(({ status }) => status)).toEqual(['waiting', 'booked']);
});

test("a workload doesn't wait for the stop of another tenant's that had its name", async () => {
  const { send } = await start(
    {},
    { type: 'provider.inventory', provider: 'san', inventory: { DISK_GB: 10 }, shared: true },
    { type: 'aggregate.set', aggregate: 'all', providers: ['h1', 'san'] },
    boot('web', 4, { tenant: 'red', resources: { VCPU: 4, DISK_GB: 10 } }),
    boot('urgent', 4, { priority: 1 }),
    { type: 'release', workload: 'web' },
    host('h2'),
  );
  const [{ placements }] = await send(boot('web', 4, { tenant: 'blue' }));
  expect(placements).toEqual([{ instance: 0, claim: 'c3', host: 'h2', allocations: { h2: { VCPU: 4 } } }]);
});

describe("a plugin's", () => {
  test.for([
    [true, 'short'],
    [false, 'long'],
  ] as const)('queue order decides among waits if it is on (%s)', async ([shortestFirst, first]) => {
    const { send, running } = await start(
      withPlugin({ queueOrders: [{ name: 'shortestFirst', key: ({ durationSeconds }) => durationSeconds }] }),
      { type: 'policy.set', policy: { rules: { shortestFirst } } },
      boot('blocker', 4),
      boot('failing', 4, { wait: true, priority: -1 }),
      boot('long', 4, { wait: true, durationSeconds: 900 }),
      boot('short', 4, { wait: true, durationSeconds: 60 }),
    );
    await send({ type: 'release', workload: 'blocker' });
    expect(await running()).toEqual([first]);
  });

  test('admission rule refuses a request, or keeps it waiting', async () => {
    const refusal = ({ added }) => (added.get('VCPU') > 2 ? 'at most 2' : undefined);
    const { send, running } = await start(withPlugin({ admissions: [{ name: 'small', refusal }] }), boot('a', 1));
    const results = await send({ type: 'resize', workload: 'a', resources: { VCPU: 4 } }, boot('b', 3, { wait: true }));
    const reason = { code: 'over-quota', message: 'at most 2' };
    expect(results).toMatchObject([
      { status: 'refused', reason },
      { status: 'waiting', reason },
    ]);
    expect(await running()).toEqual(['a']);
    await send({ type: 'policy.set', policy: { rules: { small: false } } });
    expect(await running()).toEqual(['a', 'b']);
  });

  test('victim rule spares some instances, and orders the others', async () => {
    const rule = {
      name: 'hints',
      allows: ({ definition }) => definition.hints !== 'spare',
      cost: ({ definition }) => (definition.hints === 'cheap' ? 0 : 1),
    };
    const { send } = await start(
      withPlugin({ victimRules: [rule] }),
      boot('cheap', 1, { hints: 'cheap' }),
      boot('dear', 1),
      boot('spared', 2, { hints: 'spare' }),
    );
    const results = await send(boot('large', 3, { priority: 1 }), boot('small', 1, { priority: 1 }));
    expect(results).toMatchObject([{ status: 'refused' }, { evicts: [{ workload: 'cheap' }] }]);
  });

  test('admission rule that throws fails only its request', async () => {
    const refusal = ({ definition }) => definition.hints.reason;
    const { send } = await start(withPlugin({ admissions: [{ name: 'hinted', refusal }] }));
    const results = await send(boot('a', 1), boot('b', 1, { hints: { size: 'small' } }));
    expect(results).toMatchObject([{ reason: { code: 'plugin-error' } }, { status: 'placed' }]);
  });
});
