import { startVirtualCluster } from '@berth/simulator';
import { expect, onTestFinished, test } from 'vitest';

const host = (VCPU: number) => ({ type: 'provider.inventory', provider: 'h1', inventory: { VCPU } });

test('a shedding that a stale scheduler proposes for the wrong priority is passed over', async () => {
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

  expect(cluster.takeLaterResults()).toMatchObject([{ workload: 'low', status: 'evicted' }]);
});
