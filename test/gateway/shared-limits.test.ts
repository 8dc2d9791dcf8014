import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, test, vi } from 'vitest';
import { boot, host } from './gateway.fixture.ts';
import { startWithUsers, tokenOf } from './tokens.fixture.ts';

const TENANTS = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i'];
const USERS = {
  operator: { role: 'operator' },
  agent: { role: 'agent' },
  twin: { role: 'caller', tenant: 'a' },
  ...Object.fromEntries(TENANTS.map((tenant) => [tenant, { role: 'caller', tenant }])),
};

test('tenants that take all the streams they can lock out neither one another nor the operator', async () => {
  const { as } = await startWithUsers(USERS);
  const streams = [];
  const takeAll = async (user: string): Promise<number> => {
    const before = streams.length;
    for (let next = await as(user).listen(); next.ok; next = await as(user).listen()) streams.push(next);
    return streams.length - before;
  };
  const taken = [];
  for (const user of ['twin', ...TENANTS]) taken.push(await takeAll(user));
  expect(taken).toEqual([100, 0, 50, 25, 13, 6, 3, 2, 2, 2]);
  expect((await as('operator').listen()).status).toBe(200);
});

test('streams that were pipelined on one connection are all given back when it closes', async () => {
  const { as, url } = await startWithUsers(USERS);
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  socket.write(
    `GET /v1/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${tokenOf('a')}\r\n\r\n`.repeat(100),
  );
  await once(socket, 'data');
  expect((await as('a').listen()).status).toBe(503);
  socket.destroy();
  const streams = [];
  await vi.waitUntil(
    async () => {
      const stream = await as('a').listen();
      return stream.ok && streams.push(stream) === 10;
    },
    { interval: 1, timeout: 30_000 },
  );
});

test("a tenant's unanswered requests hold up neither commands nor reports", async () => {
  const { as, cluster } = await startWithUsers(USERS);
  const append = cluster.log.append.bind(cluster.log);
  // Requests get a position but never a result, as when no scheduler runs.
  let lost = 0;
  vi.spyOn(cluster.log, 'append').mockImplementation(async (records) =>
    records[0].topic === 'requests'
      ? records.map(() => ({ topic: 'requests', partition: 9, offset: lost++ }))
      : append(records),
  );
  const flood = Array.from({ length: 11 }, () => as('a').post(Array(1000).fill(boot('x')), 'messages?together=true'));
  await vi.waitUntil(() => lost >= 10_000, 30_000);
  expect((await as('operator').post({ type: 'policy.set', policy: {} })).body.status).toBe('applied');
  expect((await as('agent').post(host('h1'))).body.status).toBe('applied');
  expect(lost).toBe(10_000);
  let statuses: number[] | undefined;
  void Promise.all(flood).then((responses) => (statuses = responses.map(({ status }) => status)));
  await vi.waitUntil(() => cluster.advance(30).then(() => statuses), 30_000);
  expect(statuses.filter((status) => status < 503)).toEqual([]);
});
