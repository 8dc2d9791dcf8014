import { getHeapStatistics } from 'node:v8';
import { type Topic, topicOf } from '@berth/api';
import { describe, expect, test } from 'vitest';
import { FuzzTarget } from './fuzz-target.fixture.ts';

const KB = 1024;
const MB = 1024 * KB;
/** The largest record that Berth's topics accept. */
const BROKER_BYTES = 8 * MB - KB;
const BOOT = { type: 'boot', workload: 'w', resources: { VCPU: 1 } };

const repeated = (item: string, bytes: number): string => `${item},`.repeat(bytes / (item.length + 1)) + item;
const times = <Item>(length: number, make: (index: number) => Item): Item[] =>
  Array.from({ length }, (_, index) => make(index));
/** A name of 255 characters and about 1 KB. */
const long = (index: number): string => `${index}`.padEnd(5, '-') + '😀'.repeat(250);
const ones = (names: readonly string[]) => Object.fromEntries(names.map((name) => [name, 1]));

async function send(target: FuzzTarget, message: object, topic = topicOf(message)) {
  return (await target.feed({ topic, key: null, value: JSON.stringify({ id: 'i', ...message }) })).answer;
}

test('these tests run under a memory cap', () => {
  expect(getHeapStatistics().heap_size_limit).toBeLessThan(400 * MB);
});

describe.for<Topic>(['reports', 'commands', 'requests', 'claims'])('on %s', (topic) => {
  test.for<[string, () => string | null, string, (() => Buffer)?]>([
    ['no value', () => null, 'invalid'],
    ['nothing but open brackets', () => '['.repeat(BROKER_BYTES), 'too-large'],
    ['the deepest nesting', () => '['.repeat(BROKER_BYTES / 2) + ']'.repeat(BROKER_BYTES / 2), 'too-large'],
    ['the most objects', () => `[${repeated('{}', BROKER_BYTES - KB)}]`, 'too-large'],
    ['the longest key', () => '\0'.repeat(64 * KB), 'invalid', () => Buffer.alloc(BROKER_BYTES - 64 * KB)],
  ])('a record with %s is refused, and the next is served', async ([, value, code, key]) => {
    const target = await FuzzTarget.start();
    const { answer } = await target.feed({ topic, key: key?.() ?? null, value: value() });
    expect(answer).toMatchObject({ status: 'invalid', reason: { code } });
    await target.expectToServe();
  });
});

test.for<[Topic, string, string, string]>([
  ['requests', '{"type":"boot","workload":"w","parts":[', '{"x":0}', ']}'],
  ['requests', '{"type":"boot","workload":"w","groups":[', '{}', ']}'],
  ['requests', '{"type":"boot","workload":"w","capabilities":{"anyOf":[[', '""', ']]}}'],
  ['requests', '{"type":"batch","boots":[{"hosts":{"only":[', '0', ']}}]}'],
  ['reports', '{"type":"provider.inventory","provider":"h","children":[{"children":[', '{}', ']}]}'],
  ['commands', '{"type":"aggregate.set","aggregate":"a","providers":[', '0', ']}'],
  ['commands', '{"type":"workload.adopt","workload":"w","placements":[', '{}', ']}'],
  ['claims', '{"type":"landing","workload":"w","instance":0,"placements":[', '{}', ']}'],
  ['claims', '{"type":"obstacle","reason":{"funnel":[', '{}', ']}}'],
])('a megabyte of errors on %s is refused with a short message: %s', async ([topic, start, item, end]) => {
  const target = await FuzzTarget.start();
  const { results } = await target.feed({ topic, key: null, value: start + repeated(item, MB - KB) + end });
  expect(results[0]?.status).toBe('invalid');
  expect(results[0]?.reason?.message.length).toBeLessThan(KB);
  await target.expectToServe();
});

test('a mistake at the bottom of the deepest tree is refused', async () => {
  const tree = times(48, String).reduce<object>((child, provider) => ({ provider, children: [child] }), {});
  const answer = await send(await FuzzTarget.start(), { type: 'provider.inventory', ...tree });
  expect(answer?.reason?.message).toMatch(/provider: is required$/);
});

describe("no record that Berth writes exceeds the broker's size limit", () => {
  test('for the inventory that grows most when it is stored', async () => {
    const inventory = ones(times(5700, (index) => `${index}`.padEnd(4, '-') + 'ΐ'.repeat(83)));
    const answer = await send(await FuzzTarget.start(), {
      type: 'provider.inventory',
      provider: 'h',
      inventory,
    });
    expect(answer?.status).toBe('applied');
  });

  test('for a boot whose placements are larger than a claim, or than a result', async () => {
    const target = await FuzzTarget.start();
    const classes = times(8, long);
    const inventory = Object.fromEntries(classes.map((name) => [name, 1000]));
    await send(target, { type: 'provider.inventory', provider: 'h', inventory });
    for (const count of [1000, 200]) {
      const answer = await send(target, { ...BOOT, count, resources: ones(classes) });
      expect(answer).toMatchObject({ status: 'invalid', reason: { code: 'too-large' } });
    }
  });

  test('for a refusal that lists what three hosts lack of many classes', async () => {
    const target = await FuzzTarget.start();
    const resources = ones(times(800, long));
    for (const provider of ['h1', 'h2', 'h3'])
      await send(target, { type: 'provider.inventory', provider, inventory: resources });
    await send(target, { ...BOOT, workload: 'a', resources: ones([long(0)]), count: 3 });
    const twice = Object.fromEntries(Object.keys(resources).map((name) => [name, 2]));
    expect(await send(target, { ...BOOT, resources: twice, wait: true })).toMatchObject({
      status: 'waiting',
    });
  });

  test('for a host whose children keep being removed while they are in use', async () => {
    const target = await FuzzTarget.start();
    const statuses = new Set<string | undefined>();
    for (let round = 0; round < 17; round++) {
      const names = times(255, (index) => long(round * 255 + index));
      const children = names.map((provider) => ({ provider, inventory: { GPU: 1 } }));
      statuses.add((await send(target, { type: 'provider.inventory', provider: 'h', children }))?.status);
      const allocations = Object.fromEntries(names.map((name) => [name, { GPU: 1 }]));
      await send(target, {
        type: 'workload.adopt',
        workload: `w${round}`,
        placements: [{ instance: 0, host: 'h', allocations }],
      });
    }
    expect([...statuses]).toEqual(['applied', 'invalid']);
  });

  test('for an adoption that grows when it is stored', async () => {
    const target = await FuzzTarget.start();
    await send(target, { type: 'provider.inventory', provider: 'h' });
    const amounts = ones(times(5000, (index) => `${index}`.padEnd(4, '-') + 'ΐ'.repeat(83)));
    const placements = [{ instance: 0, host: 'h', allocations: { h: amounts } }];
    const answer = await send(target, { type: 'workload.adopt', workload: 'w', placements });
    expect(answer).toMatchObject({ status: 'invalid', reason: { code: 'too-large' } });
  });

  test.for(['draining', 'fenced'])(
    'when its host is %s, for an instance whose record would be larger on another host',
    async (status) => {
      const target = await FuzzTarget.start();
      const resources = ones(times(1020, long));
      const host = (provider: string, name: (index: number) => string) => ({
        type: 'provider.inventory',
        provider,
        children: times(24, (index) => ({ provider: name(index), inventory: { GPU: 1 } })),
      });
      await send(target, {
        type: 'provider.inventory',
        provider: 'pool',
        shared: true,
        inventory: resources,
      });
      await send(target, { type: 'aggregate.set', aggregate: 'a', providers: ['h1', 'h2', 'pool'] });
      await send(target, host('h1', String));
      const parts = [{ resources }, { resources: { GPU: 1 }, count: 24 }];
      expect((await send(target, { type: 'boot', workload: 'w', parts }))?.status).toBe('placed');
      await send(target, host('h2', long));
      await send(target, { type: 'provider.set', provider: 'h1', status });
      expect(target.auditor.state.occupants.of('h2').length).toBe(0);
      await target.expectToServe();
    },
  );

  test.for<[string, (padding: string[]) => object]>([
    ['obstacle', (padding) => ({ reason: { code: 'no-match', message: padding.join('') } })],
    [
      'reservation',
      (padding) => {
        const allocations = { ...Object.fromEntries(padding.map((name) => [name, {}])), h: { VCPU: 1 } };
        return { blockers: 1, placements: [{ instance: 0, host: 'h', allocations }] };
      },
    ],
  ])('for a forged %s of nearly the largest size', async ([type, fields]) => {
    const target = await FuzzTarget.start();
    const { cluster } = target;
    await send(target, { type: 'provider.inventory', provider: 'h', inventory: { VCPU: 1 } });
    await send(target, { ...BOOT, workload: 'a' });
    const reason = { code: 'no-capacity', message: 'x'.repeat(60 * KB) };
    const source = { partition: 7, from: 0, offset: 0 };
    await send(target, { type: 'refusal', source, request: { ...BOOT, wait: true }, reason }, 'claims');
    const value = JSON.stringify({ type, workload: 'w', instance: 0, ...fields(times(4140, long)) });
    // The claim arrives while placement-state is down, so it is the first record read once a reservation is due.
    cluster.clock.after(1000, () => void cluster.log.append([{ topic: 'claims', key: null, value }]));
    await cluster.restart('placement-state', 400);
    expect(await send(target, { type: 'release', id: 'r', workload: 'a' })).toMatchObject({
      status: 'released',
    });
  });

  test('for a forged dead letter', async () => {
    const target = await FuzzTarget.start();
    const source = { partition: 7, from: 0, offset: 0 };
    const claim = {
      type: 'invalid',
      source,
      reason: { code: 'invalid', message: 'no' },
      key: null,
      record: '',
    };
    const record = 'x'.repeat(4 * MB - JSON.stringify({ id: 'i', ...claim }).length);
    const { results } = await target.feed({
      topic: 'claims',
      key: null,
      value: JSON.stringify({ id: 'i', ...claim, record }),
    });
    expect(results).toMatchObject([{ status: 'invalid' }]);
  });
});
