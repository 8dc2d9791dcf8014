import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { systemClock } from '@berth/base';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { sendAll } from '../transport/transport.ts';
import { HttpClient } from './http-client.ts';

type Posted = Array<{ id: string }>;

const applied = (messages: Posted): object[] => messages.map(({ id }) => ({ type: 'result', id, status: 'applied' }));

async function start(respond: (messages: Posted) => [status: number, body: unknown]) {
  const posts: Posted[] = [];
  const server = createServer(async (request, response) => {
    const messages = (await json(request)) as Posted;
    posts.push(messages);
    const [status, body] = respond(messages);
    response.writeHead(status).end(JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const context = {
    clock: systemClock,
    random: Math.random,
    logger: pino({ level: 'silent' }),
    signal: new AbortController().signal,
  };
  return { server, posts, client: new HttpClient({ url, newId: () => 'given' }, context) };
}

test('a long list is sent in chunks, and an oversized message is answered locally in its position', async () => {
  const { client, posts } = await start((messages) => [200, applied(messages)]);
  const messages = Array.from({ length: 450 }, (_, index) => ({
    id: `m${index}`,
    spec: index === 3 ? 'x'.repeat(2 ** 20) : '',
  }));
  const results = await sendAll(client, messages);
  expect(results.map(({ id }) => id)).toEqual(messages.map(({ id }) => id));
  expect(results[3]).toMatchObject({ reason: { code: 'too-large' } });
  expect(posts.map(({ length }) => length)).toEqual([199, 200, 50]);
});

test("results from before a gateway's failure are yielded, and then its error is thrown", async () => {
  const error = { code: 'timeout', message: 'nobody answered' };
  const { client } = await start((messages) => [504, { error, results: applied(messages.slice(0, 1)) }]);
  const results = client.send([{ id: 'a' }, { id: 'b' }])[Symbol.asyncIterator]();
  expect((await results.next()).value).toMatchObject({ id: 'a' });
  await expect(results.next()).rejects.toMatchObject({
    code: 'timeout',
    message: expect.stringContaining(error.message),
  });
});

test('an answer from something other than a gateway is a failure', async () => {
  const { client } = await start(() => [200, 'hello']);
  await expect(sendAll(client, [{}])).rejects.toThrow('not what a Berth gateway says');
});

test('an unreachable gateway is named in the error', async () => {
  const { client, server } = await start(() => [200, []]);
  await once(server.close(), 'close');
  await expect(sendAll(client, [{}])).rejects.toThrow(/can't reach http:.*ECONNREFUSED.*probably not running/);
});
