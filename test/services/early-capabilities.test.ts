import { expect, test } from 'vitest';
import { boot, clusterAfter, host } from '../scenarios/cluster.fixture.ts';

const DAY = 24 * 3600;
const report = (provider: string, source = 'storage', capabilities = ['storage:ssd']) => ({
  type: 'provider.capabilities',
  provider,
  source,
  capabilities,
});
const byOperator = (first: number, length: number) => ({
  type: 'provider.set',
  providers: Array.from({ length }, (_, index) => `planned-${first + index}`),
  capabilities: ['ops:canary'],
});
const onSsd = (workload: string) => boot(workload, 1, { capabilities: { require: ['storage:ssd'] } });
const FULL = { status: 'refused', reason: { code: 'unknown-provider' } };

test('the capabilities of names without an inventory are bounded, and only old ones give way', async () => {
  const cluster = await clusterAfter(byOperator(0, 10_000), byOperator(10_000, 9998), report('old'), report('soon'));
  await cluster.restart('placement-state');
  expect(await cluster.sendOne(report('new'))).toMatchObject(FULL);
  expect(await cluster.sendOne(byOperator(20_000, 1))).toMatchObject(FULL);
  expect(await cluster.sendOne(report('old'))).toMatchObject({ status: 'applied' });

  await cluster.sendOne(host('soon', 1));
  expect(await cluster.sendOne(onSsd('a'))).toMatchObject({ status: 'placed' });
  expect(await cluster.sendOne(report('new'))).toMatchObject({ status: 'applied' });
  expect(await cluster.sendOne(report('soon', 'network'))).toMatchObject({ status: 'applied' });

  await cluster.advance(DAY + 1);
  expect(await cluster.sendOne(report('newer'))).toMatchObject({ status: 'applied' });
  await cluster.sendOne(host('old', 1));
  expect(await cluster.sendOne(onSsd('b'))).toMatchObject({ status: 'refused' });
  expect(await cluster.sendOne(byOperator(20_000, 3))).toMatchObject(FULL);
});

test('their size is bounded too', async () => {
  const long = Array.from({ length: 4000 }, (_, index) => `long:${index}`.padEnd(250, 'x'));
  const cluster = await clusterAfter(...Array.from({ length: 16 }, (_, index) => report(`h${index}`, 'x', long)));
  expect(await cluster.sendOne(report('h16', 'x', long))).toMatchObject(FULL);
});

test('a provider has capabilities from a bounded number of sources', async () => {
  const cluster = await clusterAfter(
    host('h1', 1),
    ...Array.from({ length: 64 }, (_, index) => report('h1', `${index}`)),
  );
  expect(await cluster.sendOne(report('h1', 'more'))).toMatchObject({ reason: { code: 'too-large' } });
  expect(await cluster.sendOne(report('h1', '0', ['storage:hdd']))).toMatchObject({ status: 'applied' });
});
