import { Tokens } from '@berth/base/service';
import { describe, expect, test } from 'vitest';
import { boot, host, startGateway } from './gateway.fixture.ts';

const PRINCIPALS = {
  operator: { role: 'operator' },
  read: { role: 'read' },
  caller: { role: 'caller' },
  acme: { role: 'caller', tenant: 'acme', maxPriority: 5 },
  lowPriority: { role: 'caller', maxPriority: -1 },
  agent: { role: 'agent' },
  h1: { role: 'agent', providers: ['h1', 'odd-child'] },
};
type User = keyof typeof PRINCIPALS;

const tokenOf = (user: string): string => `a-token-for-tests-${user}`;
const USERS = Object.keys(PRINCIPALS) as User[];

/** h1 runs `ours` and `urgent` of the tenant acme, and `theirs` of another tenant. h2 is empty. */
async function startWithTokens() {
  const entries = USERS.map((user) => ({
    value: { token: tokenOf(user), ...PRINCIPALS[user] },
    where: user,
  }));
  const gateway = await startGateway(new Tokens(entries));
  const headers = (user: string) => ({ authorization: `Bearer ${tokenOf(user)}` });
  const get = (user: string, path: string) => gateway.call(path, { headers: headers(user) });
  const post = (user: User, body: unknown) =>
    gateway.call('/v1/messages', { method: 'POST', headers: headers(user), body: JSON.stringify(body) });
  await post('operator', [
    { ...host('h1'), children: [{ provider: 'h1/gpu0' }] },
    { ...boot('ours', 'secret'), tenant: 'acme' },
    { ...boot('urgent'), tenant: 'acme', priority: 9 },
    { ...boot('theirs', 'secret'), tenant: 'other' },
    host('h2'),
  ]);
  const statusOf = async (user: string, path: string): Promise<number> =>
    (await fetch(gateway.url + path, { headers: headers(user) })).status;
  return { ...gateway, get, post, statusOf };
}

test('a caller without a valid token gets 401 for everything but the health checks', async () => {
  const { call, get, url } = await startWithTokens();
  for (const path of ['/v1/workloads', '/metrics', '/nowhere']) {
    expect(await call(path)).toMatchObject({ status: 401, body: { error: { code: 'unauthorized' } } });
    expect((await get('unknown', path)).status).toBe(401);
  }
  const { status, headers } = await fetch(`${url}/v1/messages`, { method: 'POST', body: '[]' });
  expect([status, headers.get('www-authenticate')]).toEqual([401, 'Bearer']);
  expect([(await call('/healthz')).status, (await call('/readyz')).status]).toEqual([200, 200]);
  expect((await get('read', '/nowhere')).status).toBe(404);
});

test.for<[string, User[]]>([
  ['/metrics', ['operator', 'read']],
  ['/v1/workloads', ['operator', 'read', 'caller', 'acme', 'lowPriority']],
  ['/v1/providers', ['operator', 'read', 'caller', 'lowPriority', 'agent']],
  ['/v1/providers/h1%2Fgpu0', ['operator', 'read', 'caller', 'lowPriority', 'agent', 'h1']],
  ['/v1/providers/h2', ['operator', 'read', 'caller', 'lowPriority', 'agent']],
  ['/v1/providers/h1/assignments', ['operator', 'read', 'agent', 'h1']],
  ['/v1/providers/h2/assignments', ['operator', 'read', 'agent']],
  ['/v1/providers?zone=east', ['operator', 'read', 'caller', 'lowPriority', 'agent']],
  ['/v1/workloads/ours/explanation', ['operator', 'read', 'caller', 'acme', 'lowPriority']],
  ['/v1/waiting', ['operator', 'read', 'caller', 'acme', 'lowPriority']],
  ...['status', 'map', 'policy', 'aggregates', 'capabilities', 'export', 'records', 'providers/h1/details'].map(
    (path): [string, User[]] => [`/v1/${path}`, ['operator', 'read', 'caller', 'lowPriority']],
  ),
])('%s can be read only by %j', async ([path, allowed]) => {
  const { statusOf } = await startWithTokens();
  const statuses = await Promise.all(USERS.map((user) => statusOf(user, path)));
  expect(statuses).toEqual(USERS.map((user) => (allowed.includes(user) ? 200 : 403)));
});

test("filtered lists and the queue hide other tenants' workloads, and hide specs from the read role", async () => {
  const { get, post } = await startWithTokens();
  await post('operator', { ...boot('stuck'), resources: { VCPU: 99 }, tenant: 'other', wait: true });
  const names = async (user: User, path: string) =>
    (await get(user, path)).body.items.map(({ workload }: { workload: string }) => workload);
  expect(await names('acme', '/v1/workloads?host=h1')).toEqual(['ours', 'urgent']);
  expect(await names('acme', '/v1/workloads?tenant=other')).toEqual([]);
  expect([await names('acme', '/v1/waiting'), await names('read', '/v1/waiting')]).toEqual([[], ['stuck']]);
  const shown = async (user: User) => JSON.stringify(await get(user, '/v1/workloads?host=h1'));
  expect(await shown('acme')).toContain('secret');
  expect(await shown('read')).not.toContain('secret');
});

const batch = (...boots: unknown[]) => ({ type: 'batch', boots });
const withChild = (provider: string) => ({
  ...host('h1'),
  children: [{ provider: 'h1/numa0', children: [{ provider }] }],
});
const capabilities = (provider: string) => ({
  type: 'provider.capabilities',
  provider,
  source: 's',
  capabilities: [],
});

test.for<[string, object, User[]]>([
  ['a command', { type: 'policy.set', policy: {} }, []],
  ['a fleet', { type: 'fleet.apply', owner: 'o', changes: [host('h1')] }, []],
  ['a boot', boot('a'), ['caller', 'acme']],
  ['a low-priority boot', { ...boot('a'), priority: -1 }, ['caller', 'acme', 'lowPriority']],
  ['a boot at the top priority', { ...boot('a'), priority: 5 }, ['caller', 'acme']],
  ['a boot above it', { ...boot('a'), priority: 6 }, ['caller']],
  ['a dry run above it', { ...boot('a'), priority: 6, dryRun: true }, ['caller']],
  ["another tenant's boot", { ...boot('a'), tenant: 'other' }, ['caller']],
  ['a batch', batch(boot('a')), ['caller', 'acme']],
  ['a batch with a high boot that has no type', batch({ workload: 'a', priority: 6 }), ['caller']],
  ["a batch with another tenant's boot", batch({ ...boot('a'), tenant: 'other' }), ['caller']],
  ['an update to a high priority', { type: 'update', workload: 'ours', priority: 6 }, ['caller']],
  ['the growth of a high workload', { type: 'update', workload: 'urgent', count: 2 }, ['caller']],
  ['its resize', { type: 'resize', workload: 'urgent', resources: { VCPU: 2 } }, ['caller']],
  ['its move', { type: 'move', workload: 'urgent' }, ['caller']],
  ['its lowering', { type: 'update', workload: 'urgent', priority: 1 }, ['caller', 'acme']],
  ["h1's heartbeat", { type: 'provider.heartbeat', provider: 'h1' }, ['agent', 'h1']],
  ["h2's inventory", host('h2'), ['agent']],
  ["h2's inventory with a field that is unknown", { ...host('h2'), newer: true }, ['agent']],
  ['a new host named below h1', host('h1/x'), ['agent']],
  ["an instance's end on h2", { type: 'instance.finished', provider: 'h2', workload: 'ours', instance: 0 }, ['agent']],
  ['a child named below h1', withChild('h1/gpu1'), ['agent', 'h1']],
  ['a child that is listed', withChild('odd-child'), ['agent', 'h1']],
  ['a child with a free name', withChild('h10'), ['agent']],
  ["a child's capabilities", capabilities('h1/gpu0'), ['agent', 'h1']],
  ["h2's capabilities", capabilities('h2'), ['agent']],
])('%s may be sent only by an operator and %j', async ([, message, allowed]) => {
  const { post } = await startWithTokens();
  for (const user of USERS.toReversed()) {
    const status = user === 'operator' || allowed.includes(user) ? 200 : 403;
    expect([user, (await post(user, message)).status]).toEqual([user, status]);
  }
});

test('one denied message keeps the whole list from being sent', async () => {
  const { post, get } = await startWithTokens();
  const { body } = await post('acme', [boot('a'), { ...boot('b'), priority: 6 }]);
  expect(body.error.message).toMatch(/^message 2: priority 6 is above/);
  expect((await get('operator', '/v1/workloads/a')).status).toBe(404);
});

test('the read role sees no spec, and an agent does', async () => {
  const { get } = await startWithTokens();
  for (const path of ['/v1/workloads', '/v1/workloads/ours', '/v1/providers/h1/assignments']) {
    expect(JSON.stringify(await get('operator', path))).toContain('secret');
    expect(JSON.stringify(await get('read', path))).toMatch(/^(?!.*secret).*"ours"/);
  }
  expect(JSON.stringify(await get('h1', '/v1/providers/h1/assignments'))).toContain('secret');
});

describe("a tenant's token", () => {
  test('sets its tenant on boots, including those in a batch', async () => {
    const { post, get } = await startWithTokens();
    await post('acme', [boot('a'), batch(boot('b'))]);
    for (const name of ['a', 'b']) expect((await get('acme', `/v1/workloads/${name}`)).body.tenant).toBe('acme');
  });

  test("can't change or read another tenant's workload", async () => {
    const { post, get } = await startWithTokens();
    const answersFor = async (workload: string) => {
      const { body } = await post('acme', [
        { type: 'release', workload },
        { type: 'update', workload, count: 0 },
        { ...boot(workload, 'secret'), dryRun: true },
      ]);
      return body.map(({ status, reason, instances }) => [status, reason?.message.replace(workload, ''), instances]);
    };
    expect(await answersFor('theirs')).toEqual(await answersFor('unused'));
    expect((await get('acme', '/v1/workloads/theirs')).status).toBe(404);
    expect((await get('operator', '/v1/workloads/theirs')).status).toBe(200);
  });

  test('rebalances only its own workloads', async () => {
    const { post } = await startWithTokens();
    await post('operator', { type: 'update', workload: 'urgent', movable: false });
    await post('operator', { type: 'update', workload: 'ours', movable: false });
    const rebalance = { type: 'rebalance', goal: 'spread', dryRun: true };
    expect((await post('caller', rebalance)).body.moves).toMatchObject([{ workload: 'theirs' }]);
    expect((await post('acme', rebalance)).body.status).toBe('applied');
  });

  test('reads only the rebalances that are limited to it', async () => {
    const { get, post } = await startWithTokens();
    await post('operator', [host('h3'), { type: 'rebalance', id: 'theirs', goal: 'spread', tenant: 'other' }]);
    await post('acme', { type: 'rebalance', id: 'ours', goal: 'spread' });
    expect((await get('acme', '/v1/rebalances')).body.items).toMatchObject([{ id: 'ours', status: 'running' }]);
    expect((await get('acme', '/v1/rebalances?tenant=other')).body.items).toEqual([]);
    expect((await get('read', '/v1/rebalances')).body.items).toMatchObject([{ id: 'ours' }, { id: 'theirs' }]);
  });

  test("pages past other tenants' workloads", async () => {
    const { get } = await startWithTokens();
    const first = (await get('acme', '/v1/workloads?limit=1')).body;
    const second = (await get('acme', `/v1/workloads?limit=1&cursor=${first.next}`)).body;
    expect([first, second]).toMatchObject([
      { items: [{ workload: 'ours' }] },
      { items: [{ workload: 'urgent' }], next: null },
    ]);
  });
});
