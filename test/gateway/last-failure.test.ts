import { describeHistoryEvent, type WorkloadDocument } from '@berth/api';
import { expect, test } from 'vitest';
import { boot, host, startGateway } from './gateway.fixture.ts';

const WORDS = `${'x'.repeat(550)} no such file`;
const failedOn = (provider: string, message = WORDS) => ({
  type: 'instance.failed',
  provider,
  workload: 'a',
  instance: 0,
  message,
});
const MOVING = [host('h2'), { type: 'move', workload: 'a' }];

/** The workload `a` starts on h1. */
async function cellAfter(...messages: object[]) {
  const { cluster, call } = await startGateway();
  for (const message of [host('h1'), boot('a'), ...messages]) await cluster.sendOne(message);
  return { cluster, call, workload: async (): Promise<WorkloadDocument> => (await call('/v1/workloads/a')).body };
}

test('the latest failure stays through a wait, a restart, a move and a rename, for six hours', async () => {
  const { cluster, workload } = await cellAfter(failedOn('h1', 'earlier'), host('h2'), failedOn('h2'));
  const lastFailure = { host: 'h2', time: expect.any(String), message: WORDS };
  expect((await workload()).waiting).toMatchObject([{ lastFailure }]);
  for (const message of [host('h3'), host('h4'), { type: 'move', workload: 'a', to: 'h4' }])
    await cluster.sendOne(message);
  await cluster.startAll();
  await cluster.sendOne({ type: 'provider.rename', provider: 'h2', to: 'h9' });
  expect((await workload()).instances).toMatchObject([{ host: 'h4', lastFailure: { ...lastFailure, host: 'h9' } }]);
  await cluster.advance(6 * 3600);
  expect((await workload()).instances[0]?.lastFailure).toBeUndefined();
});

test.for([
  ['h2', 'h1'],
  ['h1', 'h2'],
] as const)('a failure on %s during a move stays with the instance on %s, and is bounded', async ([failed, left]) => {
  const { workload } = await cellAfter(...MOVING, failedOn(failed, 'y'.repeat(5000)));
  expect((await workload()).instances).toMatchObject([
    { host: left, lastFailure: { host: failed, message: `${'y'.repeat(600)}…` } },
  ]);
});

test.for<[string, object[]]>([
  ['a failed start', [failedOn('h1')]],
  ["a failure at a move's destination", [...MOVING, failedOn('h2')]],
  ["a failure at a move's source", [...MOVING, failedOn('h1')]],
  ['an instance that is given up', [{ type: 'policy.set', policy: { maxStartAttempts: 1 } }, failedOn('h1')]],
  ['a failed job', [{ ...failedOn('h1'), type: 'instance.finished', exitCode: 1 }]],
])('the history has the words of %s', async ([, messages]) => {
  const { call } = await cellAfter(...messages);
  const { items } = (await call('/v1/history?workload=a')).body;
  expect(items.map(describeHistoryEvent)).toContainEqual(expect.stringContaining(WORDS));
});
