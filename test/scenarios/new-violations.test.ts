import { expect, test } from 'vitest';
import { boot, clusterAfter, host } from './cluster.fixture.ts';

test('an inventory without an id is answered when it causes a violation, and not when it is repeated', async () => {
  const groups = [{ name: 'web', policy: 'affinity', level: 'zone', soft: true }];
  const inZone = (name: string, zone: string) => host(name, 1, { topology: { zone } });
  const cluster = await clusterAfter(inZone('h1', 'a'), inZone('h2', 'a'), boot('web', 1, { count: 2, groups }));
  const record = { topic: 'reports', key: 'h2', value: JSON.stringify(inZone('h2', 'b')) } as const;

  await cluster.log.append([record, record]);
  await cluster.advance(1);

  const warning = 'group web (soft affinity by zone) has 1 member in zone a and 1 member in zone b';
  expect(cluster.takeNotifications()).toMatchObject([
    { provider: 'h2', status: 'applied', warnings: [expect.stringContaining(warning)] },
  ]);
});
