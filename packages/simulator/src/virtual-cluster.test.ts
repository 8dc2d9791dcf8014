import { FatalError } from '@berth/base';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startVirtualCluster } from './virtual-cluster.ts';

const HOST = { type: 'provider.inventory', provider: 'h1', inventory: { VCPU: 2 } };

test('no time passes while messages are answered', async () => {
  const cluster = await startVirtualCluster();
  onTestFinished(() => cluster.stop());
  const before = cluster.clock.now();
  await cluster.sendOne(HOST);
  const result = await cluster.sendOne({ type: 'boot', workload: 'a', resources: { VCPU: 1 } });
  expect([result.status, cluster.clock.now()]).toEqual(['placed', before]);
});

test('a failing service fails the run', async () => {
  const cluster = await startVirtualCluster();
  vi.spyOn(cluster.log, 'endOffsets').mockRejectedValue(new FatalError('the disk is gone'));
  await expect(cluster.advance(2 * 86_400)).rejects.toThrow('the disk is gone');
  await expect(cluster.sendOne(HOST)).rejects.toThrow('the disk is gone');
});

test('an unanswered message fails the run', async () => {
  const cluster = await startVirtualCluster();
  onTestFinished(() => cluster.stop());
  vi.spyOn(cluster.log, 'append').mockResolvedValueOnce([{ topic: 'reports', partition: 0, offset: 99 }]);
  await expect(cluster.sendOne(HOST)).rejects.toThrow('no answer');
});
