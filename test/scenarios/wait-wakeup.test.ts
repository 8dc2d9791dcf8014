import { expect, test, vi } from 'vitest';
import { boot, clusterAfter, host, policy, setStatus } from './cluster.fixture.ts';

test.for<[string, 'reports' | 'commands', object]>([
  ['a new host', 'reports', host('h3', 2)],
  ['an instance that ends', 'reports', { type: 'instance.finished', provider: 'h1', workload: 'a', instance: 0 }],
  ['a host that is enabled', 'commands', setStatus('h2', 'enabled')],
  ['a higher ratio', 'commands', policy({ allocationRatios: { VCPU: 2 } })],
])('%s that comes between the decision to wait and its commit still wakes the request', async ([, topic, change]) => {
  const cluster = await clusterAfter(host('h1', 2), host('h2', 2), setStatus('h2', 'disabled'), boot('a', 2));
  const append = cluster.log.append.bind(cluster.log);
  const spy = vi.spyOn(cluster.log, 'append').mockImplementation(async (records) => {
    if (records[0]?.topic !== 'claims') return append(records);
    spy.mockRestore();
    await append([{ topic, key: null, value: JSON.stringify(change) }]);
    // Virtual time advances only once every service has processed the change.
    await new Promise<void>((resolve) => cluster.clock.after(1, resolve));
    return append(records);
  });

  expect(await cluster.sendOne(boot('b', 2, { wait: true }))).toMatchObject({ status: 'waiting' });

  expect(cluster.takeNotifications().filter(({ id }) => id === 'boot-b')).toMatchObject([{ status: 'placed' }]);
});
