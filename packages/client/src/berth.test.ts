import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { systemClock } from '@berth/base';
import { MemoryLog } from '@berth/transport';
import { expect, onTestFinished, test, vi } from 'vitest';
import { NoAnswer, Rejected } from './calls/errors.ts';
import { connect } from './connect.ts';
import { connectToLog } from './connect-to-log.ts';

type Answer = [status: number, body: unknown] | ((response: ServerResponse) => unknown);

const BOOT = { workload: 'web', resources: { VCPU: 1 } };
const PLACED = { type: 'result', id: 'r1', status: 'placed' };
const failure = (status: number, code: string): Answer => [status, { error: { code, message: `it is ${code}` } }];
const hangUp: Answer = (response) => response.destroy();
const silence: Answer = () => {};

/** Starts a fake gateway that gives these responses in order, and then stops responding. */
async function scriptedGateway(...answers: Answer[]) {
  const received: Array<Pick<IncomingMessage, 'url' | 'headers'> & { body: string }> = [];
  const server = createServer(async (request, response) => {
    received.push({ url: request.url, headers: request.headers, body: await text(request) });
    const answer = answers.shift() ?? silence;
    if (typeof answer === 'function') answer(response);
    else response.writeHead(answer[0]).end(JSON.stringify(answer[1]));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const berth = await connect({ url: `http://127.0.0.1:${port}`, token: 'secret' });
  onTestFinished(() => berth.close().then(() => server.close().closeAllConnections()));
  return { berth, received, server, port };
}

test('a request is retried under the same id until it is answered', async () => {
  const { berth, received } = await scriptedGateway(hangUp, failure(504, 'timeout'), [200, [PLACED]]);
  expect(await berth.boot(BOOT)).toEqual(PLACED);
  expect(JSON.parse(received[0].body)).toEqual([{ ...BOOT, type: 'boot', id: expect.any(String) }]);
  expect(received.map(({ body }) => body)).toEqual(Array(3).fill(received[0].body));
  expect(received[0].headers.authorization).toBe('Bearer secret');
});

test('a report that may have arrived is retried only if it has a claim id, and a command is retried', async () => {
  const { berth, received } = await scriptedGateway(hangUp, hangUp, [200, [PLACED]], hangUp, [200, [PLACED]]);
  const report = berth.report({ type: 'provider.heartbeat', provider: 'h1', id: 'r1' });
  await expect(report).rejects.toMatchObject({ code: 'unavailable', unsent: false, id: 'r1' });
  await berth.report({ type: 'instance.started', provider: 'h1', workload: 'web', instance: 0, claim: 'c7' });
  await berth.command({ type: 'provider.delete', provider: 'h1' });
  expect(received).toHaveLength(5);
});

test('a command that could not be sent is reported as unsent', async () => {
  const { berth, server } = await scriptedGateway();
  await once(server.close(), 'close');
  const command = berth.command({ type: 'provider.delete', provider: 'h1' }, { retries: 1 });
  await expect(command).rejects.toMatchObject({ name: 'NoAnswer', unsent: true });
});

test('a call that the gateway rejects is not retried', async () => {
  const { berth, received } = await scriptedGateway(failure(403, 'forbidden'), failure(404, 'unknown-workload'));
  await expect(berth.boot(BOOT)).rejects.toBeInstanceOf(Rejected);
  await expect(berth.workload('a/größe')).rejects.toMatchObject({ status: 404, code: 'unknown-workload' });
  expect(received.map(({ url }) => url)).toEqual([expect.anything(), '/v1/workloads/a%2Fgr%C3%B6%C3%9Fe']);
  await expect(berth.workload('..')).rejects.toMatchObject({ code: 'invalid' });
});

test('a call ends at its timeout, when its signal aborts, and when the client closes', async () => {
  const { berth } = await scriptedGateway();
  await expect(berth.boot({ ...BOOT, id: 'r1' }, { timeoutMs: 20 })).rejects.toMatchObject({
    code: 'timeout',
    id: 'r1',
  });
  await expect(berth.boot(BOOT, { signal: AbortSignal.timeout(20) })).rejects.toHaveProperty('name', 'TimeoutError');
  const pending = berth.status();
  await berth.close();
  await expect(pending).rejects.toMatchObject({ code: 'closed' });
});

test('a list fetches all of its pages, including short and empty ones', async () => {
  const { berth, received } = await scriptedGateway(
    [200, { items: [1], next: 'a' }],
    [200, { items: [], next: 'b' }],
    [200, { items: [2], next: null }],
  );
  const items = [];
  for await (const item of berth.providers({ down: false, zone: undefined })) items.push(item);
  expect(items).toEqual([1, 2]);
  expect(received[2].url).toBe('/v1/providers?down=false&limit=1000&cursor=b');
});

test("another cell's assignments are yielded, although they have the same revision", async () => {
  const list = (cell: string): Answer => [200, { cell, revision: 1, assignments: [] }];
  const { berth } = await scriptedGateway(list('old'), list('old'), list('new'));
  const seen: string[] = [];
  for await (const { cell } of berth.assignments('h1', { machineId: null }))
    if (seen.push(cell) === 2) await berth.close();
  expect(seen).toEqual(['old', 'new']);
});

test('assignments wait for an unknown host, skip unchanged lists, and are read afresh after an outage', async () => {
  const list = (revision: number): Answer => [200, { revision, assignments: [] }];
  const { berth, received } = await scriptedGateway(
    failure(404, 'unknown-provider'),
    list(1),
    list(1),
    hangUp,
    list(2),
  );
  const [seen, waits] = [[] as number[], [] as string[]];
  for await (const { revision } of berth.assignments('h1', { machineId: null, onWait: ({ code }) => waits.push(code) }))
    if (seen.push(revision) === 2) await berth.close();
  expect(seen).toEqual([1, 2]);
  expect(waits).toEqual(['unknown-provider', 'unavailable']);
  expect(received.map(({ url }) => url?.split('?')[1])).toEqual([
    undefined,
    undefined,
    'after=1',
    'after=1',
    undefined,
  ]);
});

test('results over HTTP end with an error when the stream does', async () => {
  const event = `: hello\n\ndata: ${JSON.stringify({ topic: 'results', value: PLACED })}\n\n`;
  const { berth } = await scriptedGateway((response) => response.end(event));
  const results = berth.results()[Symbol.asyncIterator]();
  expect((await results.next()).value).toEqual(PLACED);
  await expect(results.next()).rejects.toBeInstanceOf(NoAnswer);
});

test('a gap in a stream is an error, unless the caller passes onMissed', async () => {
  const frames = `event: missed\ndata: {"missed": 7}\n\ndata: ${JSON.stringify({ value: PLACED })}\n\n`;
  const gap: Answer = (response) => response.write(frames);
  const { berth } = await scriptedGateway(gap, gap);
  await expect(berth.results()[Symbol.asyncIterator]().next()).rejects.toMatchObject({ code: 'missed' });
  const onMissed = vi.fn();
  expect((await berth.results({ onMissed })[Symbol.asyncIterator]().next()).value).toEqual(PLACED);
  expect(onMissed).toHaveBeenCalledWith(7, false);
});

test('results on a log are buffered from when the stream opens, and end when the signal aborts', async () => {
  const log = new MemoryLog({ clock: systemClock });
  const berth = await connectToLog(log);
  onTestFinished(() => berth.close());
  const publish = (id: string) => log.append([{ topic: 'results', key: 'web', value: JSON.stringify({ id }) }]);
  await publish('earlier');
  const stop = new AbortController();
  const results = berth.results({ signal: stop.signal });
  await results.opened;
  await publish('later');
  const seen = vi.fn(() => stop.abort());
  for await (const { id } of results) seen(id);
  expect(seen.mock.calls).toEqual([['later']]);
  await expect(berth.status()).rejects.toMatchObject({ code: 'no-gateway' });
});

test.each([
  [{}, 'give the url of a gateway, or the brokers'],
  [{ url: 'localhost:7420' }, 'url: must be a URL'],
  [{ brokers: ['kafka'] }, 'brokers[0]: must be HOST:PORT'],
  [{ broker: ['127.0.0.1:9092'] }, 'broker: unknown field'],
  [{ url: 'http://127.0.0.1:7420', timeoutMs: -1 }, 'timeoutMs'],
])('connect refuses %j', async (options, message) => {
  await expect(connect(options)).rejects.toThrow(message);
});
