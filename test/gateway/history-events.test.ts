import { describeHistoryEvent, type HistoryEvent, historyEvent } from '@berth/api';
import { expect, test } from 'vitest';
import { boot, host, startGateway } from './gateway.fixture.ts';

const whole = (workload: string, more = {}) => ({ ...boot(workload), resources: { VCPU: 8 }, ...more });

async function startCell(...hosts: string[]) {
  const { post, call, cluster } = await startGateway();
  async function send(...messages: object[]): Promise<void> {
    for (const message of messages) await post(message);
  }
  async function story(query: string): Promise<string[]> {
    const events: HistoryEvent[] = (await call(`/v1/history?${query}`)).body.items;
    return events.map((event) => `${historyEvent.parse(event).type} ${describeHistoryEvent(event)}`.trim());
  }
  await send(...hosts.map(host));
  return { send, story, call, cluster };
}

test('the instances that a smaller count gives up are released, not placed', async () => {
  const { send, story } = await startCell('h1', 'h2');
  await send(whole('web', { count: 2 }), { type: 'update', workload: 'web', count: 1 });
  expect((await story('workload=web')).slice(1)).toEqual([
    'released #1 on h2; update: count 1',
    'placed #0 on h1; update: count 1',
  ]);
  expect((await story('provider=h2')).at(-1)).toMatch(/^released/);
});

test('a drain that was ordered twice ends once', async () => {
  const { send, story } = await startCell('h1');
  const drain = { type: 'provider.set', provider: 'h1', status: 'draining' };
  await send(boot('web'), drain, drain, { type: 'release', workload: 'web' });
  expect((await story('provider=h1')).slice(-2)).toEqual(['released #0 on h1', 'provider.drained']);
  await send(drain);
  expect((await story('provider=h1')).slice(-2)).toEqual(['provider.set status draining', 'provider.drained']);
});

test("a booking is in its host's history, also when it is booked elsewhere", async () => {
  const { send, story, cluster } = await startCell('h1', 'h2');
  const startAt = new Date(cluster.clock.now() + 100_000).toISOString();
  await send(whole('show', { startAt, durationSeconds: 50 }));
  await send({ type: 'provider.set', provider: 'h1', status: 'fenced' });
  await cluster.advance(5);
  expect(await story('workload=show&provider=h1')).toEqual([expect.stringMatching(/^booked #0 on h1; boot: /)]);
  expect(await story('workload=show&provider=h2')).toEqual([
    'booked #0 on h2; booked again, in place of the room it lost',
  ]);
});

test('the end of a gang names the instance that failed', async () => {
  const { send, story } = await startCell('h1', 'h2');
  await send(whole('train', { count: 2, gang: true }));
  await send({ type: 'instance.finished', provider: 'h2', workload: 'train', instance: 1, exitCode: 3 });
  expect((await story('workload=train')).at(-1)).toBe(
    'finished #0 on h1 and #1 on h2; instance 1 failed on h2, with exit code 3',
  );
});

test("a host's history tells when it joined or left an aggregate, and when it was set aside", async () => {
  const { send, story } = await startCell('h1');
  await send(
    { type: 'aggregate.set', aggregate: 'fast', addProviders: ['h1'] },
    { type: 'aggregate.set', aggregate: 'fast', removeProviders: ['h1'] },
    { type: 'policy.set', policy: { maxHostFailures: 1 } },
    boot('web'),
    { type: 'instance.failed', provider: 'h1', workload: 'web', instance: 0 },
  );
  expect((await story('provider=h1')).map((line) => line.split(' ')[0])).toEqual([
    'provider.added',
    'aggregate.set',
    'aggregate.set',
    'placed',
    'provider.set-aside',
    'waiting',
  ]);
});

test('pages of the newest events repeat none while more arrive in the same millisecond', async () => {
  const { send, call } = await startCell('h1');
  const bootAll = (...names: string[]) => send(...names.map((name) => ({ ...boot(name), tenant: 't' })));
  await bootAll('a', 'b', 'c', 'd');
  const query = '/v1/history?tenant=t&order=newest&limit=2';
  const first = (await call(query)).body;
  await bootAll('e');
  const second = (await call(`${query}&cursor=${first.next}`)).body;
  const events: HistoryEvent[] = [...first.items, ...second.items];
  expect(events.map(({ workload }) => workload)).toEqual(['d', 'c', 'b', 'a']);
  expect((await call(query)).body.items[0]).toMatchObject({ workload: 'e', time: events[0]?.time });
});

test("a boot's size includes its parts", async () => {
  const { send, story } = await startCell('h1');
  const parts = [{ count: 8, resources: { GPU_MILLI: 1000 } }];
  await send({ type: 'boot', workload: 'only', parts }, whole('both', { parts }));
  expect(await story('workload=only')).toEqual([expect.stringContaining('resources {"GPU_MILLI":8000}')]);
  expect(await story('workload=both')).toEqual([expect.stringContaining('resources {"GPU_MILLI":8000,"VCPU":8}')]);
});

test("a drain's move names who ordered the drain", async () => {
  const { send, call, cluster } = await startCell('h1');
  await send(boot('web'), host('h2'));
  await cluster.sendOne({ type: 'provider.set', provider: 'h1', status: 'draining', by: 'alice' });
  await cluster.advance(5);
  const { items } = (await call('/v1/history?workload=web')).body;
  expect(items.at(-1)).toMatchObject({ type: 'moving', by: 'alice', cause: { type: 'drain' } });
});

test("a booking's other hosts leave out its own", async () => {
  const { send, call, cluster } = await startCell('h1', 'h2');
  await send(whole('show', { startAt: new Date(cluster.clock.now() + 100_000).toISOString(), durationSeconds: 50 }));
  expect((await call('/v1/workloads/show/explanation')).body.alternatives).toMatchObject([{ host: 'h2' }]);
});
