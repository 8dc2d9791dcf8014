import { instanceUid } from '@berth/api/instance-uid';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../packages/client/src/library.ts';
import { host, startGateway } from './gateway.fixture.ts';
import { bootOn, poolFor, setStatus } from './recovering-cell.fixture.ts';

const uidOf = (workload: string): string => instanceUid({ workload, id: workload, instance: 0 });
const withDisk = (name: string, workload: string): object =>
  bootOn(name, workload, { VCPU: 1, DISK_GB: 1 }, { id: workload });

async function cellAfter(...messages: object[]) {
  const gateway = await startGateway();
  for (const message of [host('h1'), host('h2'), ...poolFor('pool', 'h1', 'h2'), ...messages])
    await gateway.cluster.sendOne(message);
  const berth = await connect({ url: gateway.url });
  onTestFinished(() => berth.close());
  return { ...gateway, berth };
}

test('the shares are those of the placed and the waiting instances, as of the last answer', async () => {
  const { cluster, berth, call } = await cellAfter(
    withDisk('h1', 'placed'),
    withDisk('h2', 'waiting'),
    bootOn('h1', 'diskless', { VCPU: 1 }),
    setStatus('h2', 'fenced'),
  );
  const { cell } = (await call('/v1/providers/h1/assignments')).body;
  expect(await berth.shares('pool')).toEqual({ cell, shares: [uidOf('placed'), uidOf('waiting')] });
  await cluster.sendOne({ type: 'release', workload: 'placed' });
  expect((await berth.shares('pool')).shares).toEqual([uidOf('waiting')]);
});

test('an instance that moves from one pool to another has a share of both', async () => {
  const { cluster, berth } = await cellAfter(
    withDisk('h1', 'a'),
    ...poolFor('new', 'h1'),
    setStatus('pool', 'draining'),
  );
  const shares = (): Promise<unknown[]> =>
    Promise.all(['pool', 'new'].map(async (pool) => (await berth.shares(pool)).shares));
  expect(await shares()).toEqual([[uidOf('a')], [uidOf('a')]]);
  await cluster.startAll();
  expect(await shares()).toEqual([[], [uidOf('a')]]);
});

test('only a pool has shares, and there is no list while it is fenced or the ledger is unreachable', async () => {
  const { cluster, berth, call } = await cellAfter();
  await expect(berth.shares('h1')).rejects.toMatchObject({ status: 404, code: 'not-found' });
  await expect(berth.shares('nothing')).rejects.toMatchObject({ status: 404, code: 'unknown-provider' });
  await cluster.sendOne({ type: 'provider.set', provider: 'pool', status: 'fenced' });
  await expect(berth.shares('pool')).rejects.toMatchObject({ status: 409, code: 'conflict' });
  vi.spyOn(cluster.log, 'endOffsets').mockRejectedValue(new Error('away'));
  expect((await call('/v1/providers/pool/shares')).status).toBe(503);
});
