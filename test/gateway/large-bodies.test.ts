import { once } from 'node:events';
import { request } from 'node:http';
import { Engine } from '@berth/engine';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ResultList } from '../../services/gateway/src/bodies/result-list.ts';
import { boot, host, startGateway } from './gateway.fixture.ts';
import { startWithUsers } from './tokens.fixture.ts';

const LONG = 'x'.repeat(3e6);

test('a large body is checked and answered like a small one, and never parsed on the main thread', async () => {
  const { as } = await startWithUsers({
    operator: { role: 'operator' },
    acme: { role: 'caller', tenant: 'acme', maxPriority: 0 },
  });
  await as('operator').post([host('h1'), { ...boot('high'), tenant: 'acme', priority: 1 }]);
  const parse = vi.spyOn(JSON, 'parse');
  const post = (...messages: unknown[]) => as('acme').post([boot('long', LONG), ...messages]);
  expect((await post(boot('a'), null)).body).toMatchObject([
    { workload: 'long', reason: { code: 'too-large' } },
    { status: 'placed', tenant: 'acme' },
    { status: 'invalid' },
  ]);
  for (const denied of [host('h2'), { type: 'move', workload: 'high' }]) {
    const { status, body } = await post(denied);
    expect([status, body.error.message]).toEqual([403, expect.stringMatching(/^message 2: /)]);
  }
  expect(await as('acme').post({ resources: { VCPU: 1 }, spec: LONG }, 'capacity')).toMatchObject({
    status: 400,
    body: { error: { code: 'too-large' } },
  });
  expect(parse.mock.calls.filter(([text]) => text.length > 1e6)).toHaveLength(0);
});

test('a long message that is invalid is answered without being sent, and a valid one is sent', async () => {
  const { post, cluster } = await startGateway();
  await post(host('h1'));
  const appends = vi.spyOn(cluster.log, 'append');
  const except = Array.from({ length: 20_000 }, (_, index) => `host-${index}`);
  const valid = { ...boot('a'), hosts: { except } };
  expect((await post([{ ...valid, cuont: 2 }, valid])).body).toMatchObject([
    { workload: 'a', status: 'invalid', reason: { message: expect.stringContaining('did you mean count') } },
    { status: 'placed' },
  ]);
  expect(appends.mock.calls.flatMap(([records]) => records).filter(({ topic }) => topic === 'requests')).toHaveLength(
    1,
  );
});

test.for<[string, number[]]>([
  ['', [1000, 1000, 1000, 1000, 1000, 500]],
  ['?together=true', [5000, 500]],
])('a long list%s is sent in parts, and answered in order', async ([query, lengths]) => {
  const { call, cluster } = await startGateway();
  const appends = vi.spyOn(cluster.log, 'append');
  const ids = Array.from({ length: 5500 }, (_, index) => `${'padding'.repeat(20)}${index}`);
  const body = JSON.stringify(ids.map((id) => ({ type: 'provider.heartbeat', provider: 'h1', id })));
  expect((await call(`/v1/messages${query}`, { method: 'POST', body })).body.map(({ id }) => id)).toEqual(ids);
  expect(appends.mock.calls.map(([records]) => records.length)).toEqual(lengths);
});

test('a body of unknown length is read up to the limit', async () => {
  const { call } = await startGateway();
  const post = (spaces: number) =>
    call('/v1/messages', {
      method: 'POST',
      body: new Blob([' '.repeat(spaces), JSON.stringify(host('h1'))]).stream(),
      duplex: 'half',
    });
  expect([(await post(0)).status, (await post(3e6)).status, (await post(2 ** 24)).status]).toEqual([200, 200, 413]);
});

test('only a few large bodies are received at once, and a small one does not wait for them', async () => {
  const { url, post, cluster } = await startGateway();
  async function beginLargeBody() {
    const headers = { 'content-length': 3e6, expect: '100-continue' };
    const posting = request(`${url}/v1/messages`, { method: 'POST', headers }).on('error', () => {});
    onTestFinished(() => void posting.destroy());
    await once(posting, 'continue');
    return posting;
  }
  const [stalled] = [await beginLargeBody(), await beginLargeBody(), await beginLargeBody()];
  const refusal = once(await beginLargeBody(), 'response');
  expect((await post(host('h1'))).body.status).toBe('applied');
  await cluster.advance(30);
  expect((await refusal)[0].statusCode).toBe(503);
  stalled.destroy();
  expect((await post(boot('a', LONG))).status).toBe(200);
});

test('the results of one POST have a limit', async () => {
  const results = new ResultList();
  const add = (count: number) => results.add(Array(count).fill({ type: 'result', spec: 'x'.repeat(2 ** 20) }));
  await add(127);
  results.requireRoom();
  await add(1);
  expect(() => results.requireRoom()).toThrow('the results have reached 128 MB');
});

test('a shape may not name more than 1,000 capabilities and aggregates', async () => {
  const { call } = await startGateway();
  const forbid = Array.from({ length: 501 }, (_, index) => `a:${index}`);
  const body = JSON.stringify({ resources: { VCPU: 1 }, aggregates: { forbid }, capabilities: { forbid } });
  expect((await call('/v1/capacity', { method: 'POST', body })).body.error.message).toMatch(/the limit is 1000/);
});

test('during a long count the cell goes on, and a waiting query cuts it short and sees none of it', async () => {
  const { call, post, cluster, context } = await startGateway();
  await post([{ ...host('h1'), inventory: { VCPU: 10_000 } }, host('h2')]);
  await call('/v1/status');
  // Every step of the count seems slow to the gateway, and the first of them starts the other calls.
  const now = context.clock.now();
  let others: Promise<unknown> | undefined;
  const find = Engine.prototype.find;
  let [steps, stepsAtBoot] = [0, 0];
  vi.spyOn(Engine.prototype, 'find').mockImplementation(function (needs, count, skip) {
    if (count === 2) {
      steps++;
      others ??= cluster.sendOne(boot('late')).then(async () => {
        stepsAtBoot = steps;
        return (await call('/v1/status')).body;
      });
    }
    return find.call(this, needs, count, skip);
  });
  vi.spyOn(context.clock, 'now').mockImplementation(() => now + 5 * steps);
  const body = JSON.stringify({ resources: { VCPU: 2 }, count: 2 });
  const count = async () => (await call('/v1/capacity', { method: 'POST', body })).body;
  expect(await count()).toMatchObject({ atLeast: true, reason: { code: 'search-limit' } });
  expect(await others).toMatchObject({ resources: { VCPU: { used: 1 } } });
  expect(stepsAtBoot).toBeLessThan(steps);
  expect(await count()).toMatchObject({ fits: 2501, reason: { code: 'no-capacity' } });
});
