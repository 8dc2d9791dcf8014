import { Tokens } from '@berth/base/service';
import { expect, onTestFinished, test, vi } from 'vitest';
import { EventStream } from '../../services/gateway/src/events/event-stream.ts';
import { EVENT_STREAMS } from '../../services/gateway/src/routes/events.ts';
import { boot, host, startGateway } from './gateway.fixture.ts';

const tokenOf = (name: string): string => `${name}-token-for-these-tests`;
const TOKENS = [
  { token: tokenOf('read'), role: 'read' },
  { token: tokenOf('agent'), role: 'agent' },
  { token: tokenOf('acme'), role: 'caller', tenant: 'acme' },
];

async function listen(url: string, query = '', who = 'nobody', lastId = '') {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const headers = { authorization: `Bearer ${tokenOf(who)}`, 'last-event-id': lastId };
  const response = await fetch(`${url}/v1/events${query}`, { headers, signal: stop.signal });
  const received = { status: response.status, text: '' };
  const ended = (async () => {
    for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) received.text += text;
  })().catch(() => undefined);
  const all = () => [...received.text.matchAll(/^data: (.*)\n/gm)].map(([, data]) => JSON.parse(data));
  const events = (count: number) => vi.waitUntil(() => all().length >= count && all(), 30_000);
  const ids = () => [...received.text.matchAll(/^id: (.*)\n/gm)].map(([, id]) => id);
  return { received, events, ids, ended, hangUp: () => stop.abort() };
}

test('a subscriber gets every new record of its topics, whatever the record holds', async () => {
  const { url, cluster, post } = await startGateway();
  await post(host('earlier'));
  const { events } = await listen(url, '?topic=commands&topic=dead-letters&topic=commands');
  const deep = '['.repeat(20_000) + ']'.repeat(20_000);
  const values = ['{"type": "größe"}', 'not\n\ndata: json', deep, null];
  await cluster.log.append(values.map((value) => ({ topic: 'commands', key: 'k', value })));
  const received = await events(8);
  expect(received.filter(({ topic }) => topic === 'commands')).toEqual(
    [{ type: 'größe' }, ...values.slice(1)].map((value, offset) => ({
      topic: 'commands',
      partition: 0,
      offset,
      key: 'k',
      value,
    })),
  );
  expect(received.filter(({ value }) => value?.type === 'dead-letter')).toHaveLength(4);
});

test('subscribers share one reader, which closes with the last of them, and their number is limited', async () => {
  const { url, cluster, post } = await startGateway();
  const opened = vi.spyOn(cluster.log, 'reader');
  const listeners = await Promise.all(Array.from({ length: EVENT_STREAMS.capacity / 2 }, () => listen(url)));
  expect((await listen(url)).received.status).toBe(503);
  await post(host('h1'));
  for (const { events } of listeners) expect(await events(1)).toMatchObject([{ key: 'h1' }]);
  expect(opened).toHaveBeenCalledOnce();
  const closed = vi.spyOn(opened.mock.results[0].value, 'close');
  for (const { hangUp } of listeners) hangUp();
  await vi.waitUntil(() => closed.mock.calls.length > 0, 30_000);
  const { events } = await listen(url);
  await post(host('h2'));
  expect(await events(1)).toMatchObject([{ key: 'h2' }]);
});

test('a tenant gets only its own results, and the read role gets no spec', async () => {
  const { url, cluster } = await startGateway(new Tokens(TOKENS.map((value) => ({ value, where: '' }))));
  const [acme, read] = [await listen(url, '', 'acme'), await listen(url, '', 'read')];
  await cluster.log.append([{ topic: 'requests', key: null, value: '{"spec": hunter2}' }]);
  await cluster.sendOne({ ...boot('ours', 'hunter2'), tenant: 'acme', wait: true });
  await cluster.sendOne(host('h1'));
  await cluster.sendOne({ ...boot('theirs', 'hunter2'), tenant: 'other' });
  await cluster.sendOne({ type: 'release', workload: 'ours', tenant: 'acme' });
  expect((await acme.events(3)).map(({ value }) => [value.workload, value.status, value.spec])).toEqual([
    ['ours', 'waiting', undefined],
    ['ours', 'placed', 'hunter2'],
    ['ours', 'released', undefined],
  ]);
  expect(await read.events(6)).toHaveLength(6);
  expect(read.received.text).not.toContain('hunter2');
  const denied = [listen(url, '?topic=ledger', 'read'), listen(url, '?topic=requests', 'acme')];
  const statuses = (await Promise.all([...denied, listen(url, '', 'agent'), listen(url)])).map(
    ({ received }) => received.status,
  );
  expect(statuses).toEqual([403, 403, 403, 401]);
});

test('an idle stream is kept alive, and gets an end event when the gateway stops', async () => {
  const { url, cluster, close } = await startGateway();
  const { received, ended } = await listen(url);
  await cluster.advance(15);
  await close();
  await ended;
  expect(received.text).toMatch(
    /^(: listening at \S+\nid: \S+\n\n){2}event: end\ndata: .*the gateway is stopping.*\n\n$/,
  );
});

test('an unknown topic is 400, and an unreadable one is 503', async () => {
  const { cluster, call } = await startGateway();
  expect(await call('/v1/events?topic=result')).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining('must be one of reports') } },
  });
  vi.spyOn(cluster.log, 'endOffsets').mockRejectedValueOnce(new Error('not authorized'));
  expect(await call('/v1/events?topic=claims')).toMatchObject({
    status: 503,
    body: { error: { message: "can't read claims from the in-process log: not authorized" } },
  });
});

test('a subscriber that falls behind is told how many events it missed', async () => {
  const cipher = { encode: () => 'id', decode: () => undefined };
  const stream = new EventStream(
    { role: 'operator' },
    cipher,
    new Map([['results', [0]]]),
    (await startGateway()).cluster.clock,
  );
  const event = { topic: 'results', partition: 0, offset: 0, key: null, value: 'x'.repeat(1e6) } as const;
  for (let count = 0; count < 50; count++) stream.push({ ...event, next: 1, caughtUp: true, expired: 0 }, [event]);
  expect(stream.body.writableLength + stream.body.readableLength).toBeLessThan(8e6);
  let text = '';
  stream.body.on('data', (chunk) => {
    text += chunk;
  });
  const [, missed] = await vi.waitUntil(() => /event: missed\ndata: \{"missed":(\d+)\}/.exec(text), 30_000);
  expect(Number(missed) + text.split('"topic"').length - 1).toBe(50);
});

test('a stream resumes after any id, in each of its topics, and then shares the reader of the others', async () => {
  const { url, post, cluster } = await startGateway();
  const query = '?topic=results&topic=reports';
  const first = await listen(url, query);
  await post([host('h1'), host('h2')]);
  const seen = await first.events(4);
  const opened = vi.spyOn(cluster.log, 'reader');
  const resumed = await Promise.all(first.ids().map((id) => listen(url, query, 'nobody', id)));
  const labels = (events: typeof seen) => events.map(({ topic, key }) => `${topic} ${key}`).sort();
  for (const [count, { events }] of resumed.entries()) await events(4 - count);
  for (const { value: reader } of opened.mock.results)
    await vi.waitFor(() => expect(reader.poll([], 0, cluster.context.signal)).rejects.toThrow('closed'));
  await post(host('h3'));
  const all = await first.events(6);
  for (const [count, { events }] of resumed.entries())
    expect(labels(await events(6 - count))).toEqual(labels(all.slice(count)));
});

test('a stream that resumes too late is told that records have expired, and goes on with the rest', async () => {
  const { url, cluster } = await startGateway();
  const first = await listen(url, '?topic=dead-letters');
  const id = await vi.waitUntil(() => first.ids()[0], 30_000);
  for (let count = 0; count < 40; count++) {
    await cluster.log.append([{ topic: 'dead-letters', key: null, value: 'x'.repeat(1e6) }]);
    await cluster.advance(0);
  }
  first.hangUp();
  const { events } = await listen(url, '?topic=dead-letters', 'nobody', id);
  const [notice] = await events(1);
  expect(notice).toEqual({ missed: expect.any(Number), expired: true });
  const rest = (await events(41 - notice.missed)).slice(1);
  expect([rest[0].offset, rest.at(-1).offset]).toEqual([notice.missed, 39]);
});

test("a tenant's ids are encrypted, and an id that the cell did not give is 400", async () => {
  const { url, cluster } = await startGateway(new Tokens(TOKENS.map((value) => ({ value, where: '' }))));
  const streams = [await listen(url, '', 'acme'), await listen(url, '', 'acme'), await listen(url, '', 'read')];
  const [one, same, plain] = await Promise.all(streams.map(({ ids }) => vi.waitUntil(() => ids()[0], 30_000)));
  expect(one).not.toBe(same);
  for (const tenant of ['other', 'acme']) await cluster.sendOne({ ...boot(tenant), tenant });
  expect(await (await listen(url, '', 'acme', one)).events(1)).toMatchObject([{ key: 'acme' }]);
  const future = Buffer.from([4, 0, 0, 0, 0, 9, 9]).toString('base64url');
  for (const [who, id] of [
    ['acme', plain],
    ['read', 'x'],
    ['read', future],
  ])
    expect((await listen(url, '', who, id)).received.status).toBe(400);
});
