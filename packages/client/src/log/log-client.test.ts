import { formatPosition, type Position, type Result } from '@berth/api';
import { VirtualClock } from '@berth/base';
import { MemoryLog } from '@berth/transport';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sendAll } from '../transport/transport.ts';
import { LogClient } from './log-client.ts';

const boot = (workload: string): object => ({ type: 'boot', workload });
const heartbeat = (provider: string): object => ({ type: 'provider.heartbeat', provider });
const at = (topic: Position['topic'], offset: number): Position => ({ topic, partition: 0, offset });

/** Starts a client on a log without services. The test writes the results itself. */
async function start(prepare?: (log: MemoryLog) => void, partitions = 1) {
  const clock = new VirtualClock();
  const log = new MemoryLog({ clock, partitions });
  const write = log.append.bind(log);
  const append = vi.spyOn(log, 'append');
  prepare?.(log);
  const stop = new AbortController();
  const others: Result[] = [];
  let ids = 0;
  const client = new LogClient(
    { log, newId: () => `id-${++ids}`, onOtherResult: (result) => others.push(result) },
    { clock, random: Math.random, logger: pino({ level: 'silent' }), signal: stop.signal },
  );
  const running = client.run();
  onTestFinished(() => {
    stop.abort();
    return running;
  });
  await clock.settle();
  const answer = async (position: Position, fields: object = {}, key: string | null = null) => {
    const result = {
      type: 'result',
      id: 'same',
      status: 'applied',
      position: formatPosition(position),
      ...fields,
    };
    const [where] = await write([{ topic: 'results', key, value: JSON.stringify(result) }]);
    await clock.settle();
    return where;
  };
  const appended = () => append.mock.calls.map(([records]) => records);
  return { clock, log, client, stop, write, append, appended, answer, others };
}

test('a message is routed by its type, keyed by its subject and given an id', async () => {
  const { client, clock, appended } = await start();
  client.sendTogether([heartbeat('h1'), { ...boot('web'), id: 'mine' }, 7]).catch(() => {});
  await clock.settle();
  expect(appended()).toEqual([
    [
      { topic: 'reports', key: 'h1', value: '{"type":"provider.heartbeat","provider":"h1","id":"id-1"}' },
      { topic: 'requests', key: 'web', value: '{"type":"boot","workload":"web","id":"mine"}' },
      { topic: 'requests', key: null, value: '7' },
    ],
  ]);
});

test('the first result with its position answers a message, whatever the ids and the order', async () => {
  const { client, clock, answer, others } = await start();
  const results = client.sendTogether([boot('a'), boot('b')]);
  await clock.settle();
  await answer(at('requests', 1), { status: 'placed' });
  await answer(at('requests', 1), { status: 'released' });
  await answer(at('requests', 0), { status: 'refused' });
  expect((await results).map(({ status }) => status)).toEqual(['refused', 'placed']);
  expect(others).toMatchObject([{ status: 'released' }]);
});

test('a result that comes before its append is acknowledged is not lost', async () => {
  const { client, append, write, answer } = await start();
  append.mockImplementationOnce(async (records) => {
    const positions = await write(records);
    await answer(at('requests', 0));
    return positions;
  });
  expect(await client.sendTogether([boot('a')])).toMatchObject([{ position: 'requests:0:0' }]);
});

test('consecutive reports are sent together, and each request waits for all earlier results', async () => {
  const { client, clock, answer, appended } = await start();
  const results = sendAll(client, [heartbeat('h1'), heartbeat('h2'), boot('a'), boot('b')]);
  const sizes = () => appended().map((records) => records.length);
  await clock.settle();
  await answer(at('reports', 0));
  expect(sizes()).toEqual([2]);
  await answer(at('reports', 1));
  expect(sizes()).toEqual([2, 1]);
  await answer(at('requests', 0));
  await answer(at('requests', 1));
  expect(await results).toHaveLength(4);
});

test('concurrent senders share a few appends, and the number of messages in flight is limited', async () => {
  const { client, clock, answer, appended } = await start();
  for (let index = 0; index < 10_050; index++) client.sendTogether([boot(`w${index}`)]).catch(() => {});
  await clock.settle();
  expect(appended().length).toBeLessThan(4);
  expect(appended().flat()).toHaveLength(10_000);
  await answer(at('requests', 0));
  expect(appended().flat()).toHaveLength(10_001);
});

test('a message that is too long or too deep is answered without being sent', async () => {
  const { client, appended } = await start();
  const deep = JSON.parse(`${'['.repeat(10_000)}${']'.repeat(10_000)}`);
  const results = await sendAll(client, [
    { ...boot('long'), spec: 'x'.repeat(2 ** 20) },
    { ...boot('deep'), spec: deep },
  ]);
  expect(results).toMatchObject([
    { id: 'id-1', workload: 'long', status: 'invalid', reason: { code: 'too-large' } },
    { id: 'id-2', workload: 'deep', status: 'invalid', reason: { code: 'too-large' } },
  ]);
  expect(appended()).toEqual([]);
});

test('a timeout is thrown after the results that did arrive, and names the service that is probably down', async () => {
  const { client, clock, answer } = await start();
  const results = client.send([heartbeat('h1'), heartbeat('h2')])[Symbol.asyncIterator]();
  const first = results.next();
  await clock.settle();
  await answer(at('reports', 0));
  await clock.advance(30_000);
  expect((await first).value).toMatchObject({ position: 'reports:0:0' });
  await expect(results.next()).rejects.toThrow('no answer within 30 s: placement-state is probably not running');
});

test('a message that timed out before the log was reached is never sent', async () => {
  const { client, clock, log, appended } = await start((log) =>
    vi.spyOn(log, 'connect').mockRejectedValue(new Error('refused')),
  );
  const failure = client.sendTogether([boot('a')]).catch((error: unknown) => error);
  await clock.advance(30_000);
  expect(await failure).toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining('was not sent'),
  });
  vi.mocked(log.connect).mockRestore();
  await clock.advance(5000);
  expect([client.ready, appended()]).toEqual([true, []]);
});

test('a failed append fails its senders, and is not retried', async () => {
  const { client, append } = await start();
  append.mockRejectedValueOnce(new Error('broken pipe'));
  await expect(client.sendTogether([boot('a')])).rejects.toThrow('(broken pipe); the message may still take effect');
  expect(append).toHaveBeenCalledOnce();
});

test('a result that is written during an outage is found afterwards', async () => {
  const { client, clock, log, answer } = await start();
  const results = client.sendTogether([boot('a')]);
  const ends = vi.spyOn(log, 'endOffsets').mockRejectedValue(new Error('away'));
  await clock.advance(5000);
  expect(client.ready).toBe(false);
  await answer(at('requests', 0));
  ends.mockRestore();
  await clock.advance(5000);
  expect(await results).toHaveLength(1);
});

test('a result on a partition that was added later is found', async () => {
  const { client, clock, answer } = await start((log) => vi.spyOn(log, 'endOffsets').mockResolvedValueOnce([0]), 4);
  const results = client.sendTogether([heartbeat('h1')]);
  await clock.settle();
  expect((await answer(at('reports', 0), {}, 'a'))?.partition).toBeGreaterThan(0);
  await clock.advance(5000);
  expect(await results).toHaveLength(1);
});

test('stopping the client fails the messages that still wait for a result', async () => {
  const { client, clock, stop } = await start();
  const results = client.sendTogether([boot('a')]);
  await clock.settle();
  stop.abort();
  await expect(results).rejects.toThrow('stopping');
});
