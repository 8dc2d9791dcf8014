import { Fleet } from '@berth/state';
import { expect, test, vi } from 'vitest';
import { boot, clusterAfter, host, providerOf } from '../scenarios/cluster.fixture.ts';

/** Plants a bug: marking one of these hosts down throws, after it has changed the state. */
function failOnMarkingDown(isAffected: (name: string) => boolean) {
  const { apply } = Fleet.prototype;
  const failures: string[] = [];
  const spy = vi.spyOn(Fleet.prototype, 'apply').mockImplementation(function (entity, isPresent) {
    apply.call(this, entity, isPresent);
    if (entity.type !== 'condition' || !entity.down || !isAffected(entity.provider)) return;
    failures.push(entity.provider);
    throw new Error('a planted bug');
  });
  return { failures, repair: () => spy.mockRestore() };
}

test('a timer that throws is set aside for an hour, and the other timers and messages go on', async () => {
  const { failures, repair } = failOnMarkingDown((name) => name === 'h1');
  const cluster = await clusterAfter(host('h1', 1, { ttlSeconds: 10 }), host('h2', 1, { ttlSeconds: 10 }));
  const down = () => Promise.all(['h1', 'h2'].map(async (name) => (await providerOf(cluster, name)).down === true));

  await cluster.advance(600);
  expect([failures, await down()]).toEqual([['h1'], [false, true]]);
  expect(await cluster.sendOne(boot('a', 1))).toMatchObject({ status: 'placed' });

  repair();
  await cluster.advance(3600);
  expect(await down()).toEqual([true, true]);
});

test('a bug in every timer of a kind costs only a few loads of the ledger', async () => {
  const { failures } = failOnMarkingDown(() => true);
  const hosts = Array.from({ length: 50 }, (_, index) => host(`h${index}`, 1, { ttlSeconds: 10 }));
  const cluster = await clusterAfter(...hosts);

  await cluster.advance(600);
  expect(await cluster.sendOne(boot('a', 2, { wait: 5 }))).toMatchObject({ status: 'waiting' });
  await cluster.advance(6);
  expect(cluster.takeNotifications()).toMatchObject([{ reason: { code: 'timeout' } }]);
  expect(failures).toHaveLength(5);
});
