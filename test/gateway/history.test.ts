import { describeHistoryEvent, type HistoryEvent, historyEvent } from '@berth/api';
import { expect, test } from 'vitest';
import { boot, host, startGateway } from './gateway.fixture.ts';
import { startWithUsers } from './tokens.fixture.ts';

const USERS = {
  alice: { role: 'operator', name: 'alice' },
  agent: { role: 'agent' },
  acme: { role: 'caller', tenant: 'acme', name: 'acme-ci' },
  acme2: { role: 'caller', tenant: 'acme', name: 'acme-dev' },
  rival: { role: 'caller', tenant: 'rival', name: 'rival-ci' },
};
const whole = (workload: string, more = {}) => ({ ...boot(workload, 'hunter2'), resources: { VCPU: 8 }, ...more });
const report = (type: string, provider: string, workload: string, more = {}) => ({
  type,
  provider,
  workload,
  instance: 0,
  ...more,
});
const story = ({ body }: { body: { items: HistoryEvent[] } }): string[] =>
  body.items.map((event) => {
    const { type, workload, provider, by } = historyEvent.parse(event);
    return [type, workload ?? provider, by && `by ${by}`].filter(Boolean).join(' ');
  });

test('it tells who asked, which workload evicted it, which drain moved it and how it ended', async () => {
  const { as } = await startWithUsers(USERS);
  await as('agent').post(host('h1'));
  await as('acme').post(whole('train', { by: 'forged' }));
  await as('agent').post(report('instance.started', 'h1', 'train'));
  await as('rival').post(whole('urgent', { priority: 5 }));
  await as('alice').post({ type: 'release', workload: 'urgent' });
  await as('agent').post(host('h2'));
  await as('alice').post({ type: 'provider.set', provider: 'h1', status: 'draining' });
  await as('agent').post(report('instance.started', 'h2', 'train'));
  await as('agent').post(report('instance.finished', 'h2', 'train', { exitCode: 1, message: 'out of memory' }));

  const train = await as('alice').get('history?workload=train');
  expect(story(train)).toEqual([
    'placed train by acme-ci',
    'started train by agent',
    'evicted train',
    'placed train',
    'moving train by alice',
    'moved train by agent',
    'finished train by agent',
  ]);
  expect(train.body.items.map(describeHistoryEvent)).toEqual([
    '#0 on h1; boot: resources {"VCPU":8}',
    '#0 on h1',
    expect.stringMatching(/^#0 on h1; for rival\/urgent; /),
    '#0 on h1',
    '#0 from h1 to h2; for the drain of h1',
    '#0 from h1 to h2',
    '#0 on h2; instance 0 failed on h2, with exit code 1: "out of memory"',
  ]);
  expect(story(await as('alice').get('history?tenant=rival'))).toEqual([
    'placed urgent by rival-ci',
    'released urgent by alice',
  ]);
  expect(story(await as('alice').get('history?provider=h1')).slice(-4)).toEqual([
    'provider.set h1 by alice',
    'moving train by alice',
    'moved train by agent',
    'provider.drained h1',
  ]);
  expect(JSON.stringify(await as('alice').get('history'))).not.toMatch(/hunter2|forged/);
});

test("a tenant's token learns neither other tenants nor other senders", async () => {
  const { as } = await startWithUsers(USERS);
  await as('alice').post([
    host('h1'),
    { type: 'tenant.set', tenant: 'rival' },
    { type: 'tenant.set', tenant: 'acme', parent: 'rival' },
  ]);
  await as('acme2').post(whole('train'));
  const { body: evicting } = await as('rival').post(whole('urgent', { priority: 5 }));
  await as('rival').post(whole('train'));
  await as('alice').post({ type: 'release', id: 'for-rival', workload: 'train', tenant: 'acme' });

  const own = await as('acme').get('history');
  expect(story(own)).toEqual(['tenant.set', 'placed train by acme-dev', 'evicted train', 'released train']);
  expect(own.body.items[2].cause).toEqual({ type: 'preemption' });
  expect(JSON.stringify(own)).not.toMatch(/rival|urgent|alice/);
  const theirs = await as('rival').get('history?provider=h1');
  expect(theirs.body.items).toMatchObject([{ workload: 'urgent', evictsOthers: 1 }]);
  expect(JSON.stringify([theirs, evicting])).not.toMatch(/acme|train/);
  for (const route of ['history', 'usage']) {
    expect((await as('acme').get(`${route}?tenant=rival`)).status).toBe(403);
    expect((await as('agent').get(route)).status).toBe(403);
  }
});

test('it has what befell providers, pools and tenants, and nothing of dry runs, repeats and heartbeats', async () => {
  const { post, call, cluster } = await startGateway();
  const pool = { type: 'provider.inventory', provider: 'pool', inventory: { DISK_GB: 9 }, shared: true };
  const placements = [{ instance: 0, host: 'h1', allocations: { h1: { VCPU: 1 }, pool: { DISK_GB: 1 } } }];
  await post([{ ...host('h1'), ttlSeconds: 10 }, pool, { type: 'workload.adopt', workload: 'old', placements }]);
  await post([{ ...boot('dry'), dryRun: true }, { ...boot('bad'), count: -1 }, whole('large')]);
  await post([1, 2].map(() => ({ ...boot('brief'), id: 'once', durationSeconds: 5 })));
  await cluster.advance(15);
  await post([1, 2].map(() => ({ type: 'provider.heartbeat', provider: 'h1' })));
  await post([
    { type: 'release', workload: 'old' },
    { type: 'release', workload: 'never' },
  ]);
  await post([
    { type: 'provider.set', providers: ['h1', 'pool'], status: 'disabled' },
    { type: 'provider.delete', provider: 'h1' },
  ]);
  await post([
    { type: 'tenant.set', tenant: 't', limit: { VCPU: 1 } },
    { type: 'tenant.delete', tenant: 't' },
  ]);
  const events = async (query: string) =>
    story(await call(`/v1/history?${query}`)).map((line) => line.replace(' by operator', ''));
  expect(await events('')).toEqual([
    ...['provider.added h1', 'provider.added pool', 'adopted old', 'refused large', 'placed brief', 'expired brief'],
    ...['provider.down h1', 'provider.up h1', 'released old', 'provider.set h1', 'provider.set pool'],
    ...['provider.delete h1', 'tenant.set', 'tenant.delete'],
  ]);
  expect(await events('provider=pool')).toEqual([
    'provider.added pool',
    'adopted old',
    'released old',
    'provider.set pool',
  ]);
  expect((await call('/v1/history?tenant=t')).body.items[0].asked).toEqual({ limit: { VCPU: 1 } });
});

test('a period includes its start and not its end, and pages list each event once in either order', async () => {
  const { post, call, cluster } = await startGateway();
  await post(host('h1'));
  const times: string[] = [];
  for (const round of ['a', 'b', 'c']) {
    await cluster.advance(1);
    times.push((await post([0, 1, 2, 3, 4].map((number) => boot(`${round}${number}`)))).body[0].time);
  }
  for (const order of ['oldest', 'newest']) {
    const names: string[] = [];
    for (let cursor = ''; cursor !== '&cursor=null'; ) {
      const { body } = await call(`/v1/history?from=${times[0]}&to=${times[2]}&limit=3&order=${order}${cursor}`);
      names.push(...body.items.map(({ workload }: HistoryEvent) => workload));
      cursor = `&cursor=${body.next}`;
    }
    expect((order === 'newest' ? names.reverse() : names).join('')).toBe('a0a1a2a3a4b0b1b2b3b4');
  }
});

test.for([
  ['history?from=yesterday', 'from: must be a date or a time with its zone'],
  ['usage?to=2026-01-01T00:00:00', 'to: must be a date or a time with its zone'],
  ['usage?from=2026-02-01&to=2026-01-31T23:00+01:00', 'from: must not be later than to'],
  ['history?cursor=YWJj', 'cursor: must be the "next" of a page'],
])('%s is 400', async ([path, message]) => {
  const { call } = await startGateway();
  expect(await call(`/v1/${path}`)).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining(message) } },
  });
});

test("a tenant's cursor of the queue is encrypted, and is of no use to another tenant", async () => {
  const { as } = await startWithUsers(USERS);
  await as('acme').post(['a', 'b'].map((name) => whole(name, { wait: true })));
  const { next } = (await as('acme').get('waiting?limit=1')).body;
  expect((await as('acme').get('waiting?limit=1')).body.next).not.toBe(next);
  expect((await as('acme2').get(`waiting?cursor=${next}`)).body.items).toMatchObject([{ workload: 'b' }]);
  expect((await as('rival').get(`waiting?cursor=${next}`)).status).toBe(400);
});

test("what an operator is told about a tenant reaches neither that tenant's stream nor its history", async () => {
  const { as, close } = await startWithUsers(USERS);
  const stream = await as('acme').listen();
  const { body } = await as('alice').post([
    host('h1'),
    { type: 'tenant.set', tenant: 'acme', quota: { VCPU: 99 } },
    { type: 'tenant.set', tenant: 'acme', parent: 'rival' },
  ]);
  expect(body.slice(1)).toMatchObject([
    { warnings: [expect.any(String)] },
    { reason: { message: expect.stringContaining('rival') } },
  ]);
  const history = await as('acme').get('history');
  expect(story(history)).toEqual(['tenant.set', 'refused']);
  await close();
  const streamed = await stream.text();
  expect(streamed).toContain('"status":"refused"');
  expect(streamed + JSON.stringify(history)).not.toMatch(/rival|alice|warnings/);
});
