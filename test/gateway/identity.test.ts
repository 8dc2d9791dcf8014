import { expect, onTestFinished, test, vi } from 'vitest';
import { connect, type FollowOptions } from '../../packages/client/src/library.ts';
import { boot, host, startGateway } from './gateway.fixture.ts';

const machine = (provider: string, machineId: string): object => ({ ...host(provider), machineId });

async function cellAfter(...messages: object[]) {
  const gateway = await startGateway();
  for (const message of messages) await gateway.cluster.sendOne(message);
  const conflicts = async () => (await gateway.call('/v1/status')).body.conflicts;
  return { ...gateway, conflicts };
}

test('the status gives the quoted command for each kind of conflict, until it is resolved', async () => {
  const { cluster, call, conflicts } = await cellAfter(
    ...[machine('h1', 'm1'), machine('h2', 'm2'), machine('h3', 'm3')],
    ...[machine('h1', "it's"), machine('-new one', 'm2'), machine('h3', 'm1')],
  );
  await cluster.restart('placement-state');
  expect(await conflicts()).toMatchObject([
    { provider: 'h1', command: `berth providers set --machine-id 'it'\\''s' h1` },
    { provider: '-new one', knownAs: 'h2', command: "berth providers rename -- h2 '-new one'" },
    { provider: 'h3', knownAs: 'h1', command: 'berth providers rename h3 h3-old && berth providers rename h1 h3' },
  ]);
  expect((await call('/v1/providers/h2')).body).toMatchObject({ machineId: 'm2', conflicts: [{ knownAs: 'h2' }] });

  await cluster.sendOne(machine('h4', "it's"));
  await cluster.sendOne({ type: 'provider.rename', provider: 'h2', to: '-new one' });
  expect(await conflicts()).toMatchObject([{ provider: 'h3' }]);
  for (const name of ['h2', '-new one'])
    expect((await call(`/v1/history?provider=${name}&order=newest`)).body.items[0]).toMatchObject({
      type: 'provider.rename',
      asked: { to: '-new one' },
    });
});

test('conflicts are bounded, repeats write nothing, and a machine that has stopped is forgotten', async () => {
  const clones = Array.from({ length: 10 }, (_, index) => machine('h1', `clone${index}`));
  const { cluster, conflicts } = await cellAfter(machine('h1', 'm1'), ...clones);
  expect(await conflicts()).toHaveLength(4);
  const ends = await cluster.log.endOffsets('ledger');
  const value = JSON.stringify({ type: 'provider.heartbeat', provider: 'h1', machineId: 'clone0' });
  await cluster.log.append([{ topic: 'reports', key: 'h1', value }]);
  await cluster.advance(1);
  expect(await cluster.log.endOffsets('ledger')).toEqual(ends);

  await cluster.advance(600);
  await cluster.sendOne(clones[0]);
  await cluster.advance(600);
  expect(await conflicts()).toMatchObject([{ machineId: 'clone0' }]);
  await cluster.advance(600);
  expect(await conflicts()).toBeUndefined();
});

test('only the accepted machine gets the assignments, and an agent without an id only while no other is there', async () => {
  const { call, conflicts } = await cellAfter(machine('h1', 'm1'), boot('web'));
  const statusFor = async (query: string) => (await call(`/v1/providers/h1/assignments${query}`)).status;
  expect(await statusFor('')).toBe(200);
  expect(await statusFor('?machineId=m2')).toBe(409);
  await expect.poll(conflicts).toMatchObject([{ machineId: 'm2' }]);
  expect(await statusFor('')).toBe(503);
  expect(await statusFor('?machineId=m1')).toBe(200);
});

test('a follower is told to run nothing once another machine is accepted, and goes on when its own is again', async () => {
  const { cluster, url } = await cellAfter(machine('h1', 'm1'), boot('web'));
  const berth = await connect({ url });
  onTestFinished(() => berth.close());
  const lists = berth.assignments('h1', { machineId: 'm1' })[Symbol.asyncIterator]();
  expect((await lists.next()).value.assignments).toHaveLength(1);
  const next = lists.next();
  await cluster.sendOne({ type: 'provider.set', provider: 'h1', machineId: 'm2' });
  expect((await next).value.assignments).toEqual([]);
  await cluster.sendOne({ type: 'provider.set', provider: 'h1', machineId: 'm1' });
  expect((await lists.next()).value.assignments).toHaveLength(1);
});

test('of two agents that ask at once for a host without an id, one gets the list until the other is accepted', async () => {
  const { cluster, call, conflicts } = await cellAfter(host('h1'), boot('web'));
  const statusFor = async (id: string) => (await call(`/v1/providers/h1/assignments?machineId=${id}`)).status;
  const statuses = await Promise.all(['m1', 'm2'].map(statusFor));
  expect(statuses.toSorted()).toEqual([200, 409]);
  const [first, second] = statuses[0] === 200 ? (['m1', 'm2'] as const) : (['m2', 'm1'] as const);
  await cluster.restart('placement-state');
  expect(await conflicts()).toMatchObject([{ command: `berth providers set --machine-id ${second} h1` }]);
  await cluster.sendOne({ type: 'provider.set', provider: 'h1', machineId: second });
  expect([await statusFor(first), await statusFor(second)]).toEqual([409, 200]);
});

test('a former name stops being a conflict soon after the machine reports under the new one', async () => {
  const report = (name: string): object => ({ ...machine(name, 'm1'), ttlSeconds: 90 });
  const rename = { type: 'provider.rename', provider: 'h1', to: 'h2' };
  const { cluster, conflicts } = await cellAfter(report('h1'), rename, report('h1'), report('h2'), report('h1'));
  await cluster.advance(100);
  expect(await conflicts()).toMatchObject([{ provider: 'h1', knownAs: 'h2' }]);
  await cluster.sendOne(report('h2'));
  await cluster.advance(100);
  expect(await conflicts()).toBeUndefined();
});

test("a follower gives its machine's id unless it is told to give none", async () => {
  const { url } = await cellAfter(machine('h1', 'm1'), boot('web'));
  vi.stubEnv('BERTH_MACHINE_ID', 'clone');
  onTestFinished(() => void vi.unstubAllEnvs());
  const berth = await connect({ url });
  onTestFinished(() => berth.close());
  const first = (options: FollowOptions) => berth.assignments('h1', options)[Symbol.asyncIterator]().next();
  expect((await first({ machineId: null })).value.assignments).toHaveLength(1);
  const refusal = await new Promise((onWait, reject) => void first({ onWait }).then(reject));
  expect(refusal).toMatchObject({ code: 'conflict', message: expect.stringContaining('clone') });
});
