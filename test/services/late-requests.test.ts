import type { VirtualCluster, VirtualService } from '@berth/simulator';
import { describe, expect, test } from 'vitest';
import { at, readToEnd } from '../../packages/transport/src/testing/records.fixture.ts';
import { boot, clusterAfter, host, policy } from '../scenarios/cluster.fixture.ts';

const HOUR = 3600;

/** Sends the requests just after the service has stopped, and returns their results once it is back. */
async function sendDuringOutage(cluster: VirtualCluster, service: VirtualService, seconds: number, requests: object[]) {
  const records = requests.map((request) => ({ topic: 'requests', key: null, value: JSON.stringify(request) }));
  cluster.clock.after(1, () => void cluster.log.append(records));
  await cluster.restart(service, seconds + 0.001);
  return cluster.takeNotifications();
}

describe.for<VirtualService>(['scheduler', 'placement-state'])('after an outage of %s', (service) => {
  test('old requests evict nothing and are refused as expired, but a release is obeyed', async () => {
    const cluster = await clusterAfter(
      host('h1', 4),
      boot('low', 2),
      boot('high', 1, { priority: 9 }),
      boot('done', 1),
    );
    const results = await sendDuringOutage(cluster, service, 5 * HOUR, [
      boot('late', 2, { priority: 5, wait: true }),
      { type: 'update', id: 'grow', workload: 'high', count: 3 },
      { type: 'release', id: 'end', workload: 'done' },
      { type: 'batch', id: 'batch', boots: [{ workload: 'inner', resources: { VCPU: 1 } }] },
      boot('low', 2, { id: 'again' }),
    ]);

    expect(Object.fromEntries(results.map(({ id, status, reason }) => [id, reason?.code ?? status]))).toEqual({
      'boot-late': 'expired',
      grow: 'expired',
      end: 'released',
      batch: 'applied',
      'batch/0': 'expired',
      again: 'placed',
    });
    expect((await cluster.workloads()).map(({ workload }) => workload)).toEqual(['high', 'low']);
  });

  test('the policy sets the age at which a boot expires', async () => {
    const cluster = await clusterAfter(host('h1', 4), policy({ maxRequestAgeSeconds: 60 }));
    expect(await sendDuringOutage(cluster, service, 59, [boot('a', 1)])).toMatchObject([{ status: 'placed' }]);
    expect(await sendDuringOutage(cluster, service, 61, [boot('b', 1)])).toMatchObject([
      { reason: { code: 'expired' } },
    ]);
  });

  test('a wait counts from when the log took the boot', async () => {
    const cluster = await clusterAfter(host('h1', 1), boot('full', 1));
    const requests = [boot('short', 1, { wait: 10 }), boot('long', 1, { wait: 30 })];
    expect(await sendDuringOutage(cluster, service, 20, requests)).toMatchObject([
      { workload: 'short', status: 'refused', reason: { code: 'timeout' } },
      { workload: 'long', status: 'waiting' },
    ]);
    await cluster.advance(9);
    expect(cluster.takeNotifications()).toEqual([]);
    await cluster.advance(2);
    expect(cluster.takeNotifications()).toMatchObject([{ workload: 'long', reason: { code: 'timeout' } }]);
  });

  test('a repeat that was sent in time is recognized, however long it lay unread', async () => {
    const cluster = await clusterAfter(host('h1', 1), boot('a', 1), { type: 'release', workload: 'a' });
    const command = { topic: 'commands', key: null, value: JSON.stringify(policy({ strategy: 'pack' })) };
    // Releases are decided first, so these are committed before the repeat.
    const releases = Array.from({ length: 1500 }, (_, index) => ({
      topic: 'requests',
      key: null,
      value: JSON.stringify({ type: 'release', id: 'r', workload: `other-${index}` }),
    }));
    cluster.clock.after(HOUR * 499, () => void cluster.log.append([command, ...releases]));
    expect(await sendDuringOutage(cluster, service, HOUR / 2, [boot('a', 1)])).toContainEqual(
      expect.objectContaining({ status: 'released', repeat: true }),
    );
  });
});

test('an id is forgotten after ten minutes, and a busy cell then drops its receipt', async () => {
  const cluster = await clusterAfter(host('h1', 1), boot('a', 1), { type: 'release', workload: 'a' });
  for (let step = 0; step < 30; step++) {
    await cluster.advance(30);
    await cluster.sendOne({ type: 'release', workload: 'other' });
  }
  const stored = await readToEnd(cluster.log, at('ledger'));
  expect(stored.some(({ key, value }) => String(key).includes('receipts') && value === null)).toBe(true);
  expect(await cluster.sendOne(boot('a', 1))).toMatchObject({ status: 'placed' });
});
