import { startVirtualCluster } from '@berth/simulator';
import { expect, onTestFinished, test, vi } from 'vitest';

test('a dump from the middle of a rebuild is not taken for the finished view', async () => {
  const cluster = await startVirtualCluster();
  onTestFinished(() => cluster.stop());
  const { view } = cluster;
  await cluster.sendOne({ type: 'provider.inventory', provider: 'h1', inventory: { VCPU: 4 } });
  const { head } = await view.get('providers', []);
  const reset = vi.spyOn(view, 'reset');
  await view.reset({ ...head, generation: 'flushed', complete: false });
  await cluster.sendOne({ type: 'policy.set', policy: {} });

  await view.reset(reset.mock.calls[1]?.[0] ?? expect.unreachable('the view was not rebuilt'));
  await cluster.sendOne({ type: 'provider.inventory', provider: 'h2', inventory: { VCPU: 4 } });
  expect((await view.list('providers', undefined, 9)).rows.map(([name]) => name)).toEqual(['h1', 'h2']);
});
