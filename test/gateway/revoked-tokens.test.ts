import { expect, test, vi } from 'vitest';
import { boot, host } from './gateway.fixture.ts';
import { startWithUsers, tokensOf } from './tokens.fixture.ts';

const OPERATOR = { operator: { role: 'operator' } };

test.for<[string, object | undefined, string]>([
  ['revoked', undefined, 'unauthorized'],
  ['given a role that may not watch', { role: 'agent' }, 'forbidden'],
  ['narrowed to a tenant', { role: 'caller', tenant: 'acme' }, 'unavailable'],
])('the stream of a token that is %s ends, and those of other tokens go on', async ([, rights, code]) => {
  const { as, tokens, close } = await startWithUsers({ ...OPERATOR, user: { role: 'caller' } });
  const [changed, kept] = [await as('user').listen(), await as('operator').listen()];
  tokens.replaceWith(tokensOf({ ...OPERATOR, ...(rights && { user: rights }) }));
  await as('operator').post(host('h1'));
  expect(await changed.text()).toMatch(
    new RegExp(`^: listening.*\nid: .*\n\nevent: end\ndata: .*"code":"${code}".*\n\n$`),
  );
  await close();
  expect(await kept.text()).toContain('"key":"h1"');
});

test.for<[string, object | undefined, number]>([
  ['revoked', undefined, 401],
  ['narrowed to another host', { role: 'agent', providers: ['h2'] }, 403],
  ['given one more host', { role: 'agent', providers: ['h1', 'h2'] }, 503],
])('the long poll of a token that is %s ends without a list', async ([, rights, status]) => {
  const { as, tokens, cluster } = await startWithUsers({ ...OPERATOR, user: { role: 'agent', providers: ['h1'] } });
  await as('operator').post(host('h1'));
  const { revision } = (await as('user').get('providers/h1/assignments')).body;
  const reads = vi.spyOn(cluster.view, 'get');
  const poll = as('user').get(`providers/h1/assignments?after=${revision}`);
  await vi.waitUntil(() => reads.mock.calls.length > 0, 30_000);
  tokens.replaceWith(tokensOf({ ...OPERATOR, ...(rights && { user: rights }) }));
  expect(await poll).toEqual({ status, body: { error: expect.anything() } });
});

test('the rest of a list is not sent once its token is revoked', async () => {
  const { as, tokens, cluster } = await startWithUsers({ ...OPERATOR, user: { role: 'caller' } });
  await as('operator').post(host('h1'));
  const append = cluster.log.append.bind(cluster.log);
  vi.spyOn(cluster.log, 'append').mockImplementationOnce((records) => {
    tokens.replaceWith(tokensOf(OPERATOR));
    return append(records);
  });
  expect(await as('user').post([boot('a'), boot('b')])).toMatchObject({
    status: 401,
    body: { results: [{ workload: 'a', status: 'placed' }] },
  });
  expect((await as('operator').get('workloads/b')).status).toBe(404);
});
