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

test('a view that has fallen far behind slows the answers, stops none, and catches up', async () => {
  const cluster = await startVirtualCluster();
  onTestFinished(() => cluster.stop());
  const { view, clock } = cluster;
  const add = (provider) => ({ type: 'provider.inventory', provider, inventory: { VCPU: 4 } });
  const write = view.write.bind(view);
  let wake = () => {};
  vi.spyOn(view, 'write').mockImplementationOnce(async (...given) => {
    await new Promise((resolve) => {
      wake = resolve;
    });
    return write(...given);
  });

  const start = clock.now();
  await cluster.sendOne(add('first'));
  await cluster.sendOne(add('second'));
  expect(clock.now()).toBe(start);

  await cluster.sendTogether(Array.from({ length: 10_001 }, (_, index) => add(`h${index}`)));
  const behind = clock.now();
  expect(await cluster.sendOne(add('last'))).toMatchObject({ status: 'applied' });
  expect(clock.now() - behind).toBe(2000);

  wake();
  await cluster.advance(0);
  expect(await cluster.providers()).toHaveLength(10_004);
});
