import { expect, it } from 'vitest';
import { MockPlacement, type MockProvider } from './mock-placement.fixture.ts';

const host = (uuid: string, more?: Partial<MockProvider>): MockProvider => ({
  uuid,
  inventories: { VCPU: { total: 8 } },
  ...more,
});

it.each([
  ['1.28', 'placement 1.28'],
  ['1.39', 'placement 1.38'],
])('reads a service of microversion %s with "%s"', async (maxVersion, header) => {
  const placement = Object.assign(new MockPlacement([host('a')]), { maxVersion });
  await placement.import();
  expect([...placement.versionsAsked]).toEqual([header]);
});

it('declares the names in use if the service lists none', async () => {
  const placement = new MockPlacement([{ uuid: 'a', inventories: { CUSTOM_A: { total: 1 } }, traits: ['CUSTOM_B'] }]);
  placement.intercept = (path, response) => /^\/(traits|resource_classes)$/.test(path) && response.writeHead(404).end();
  expect(await placement.import()).toMatchObject({
    messages: [{ declare: [{ name: 'CUSTOM_A' }, { name: 'custom:b' }] }],
    notes: [expect.stringContaining('not list its resource classes'), expect.stringContaining('not list its traits')],
  });
});

it('puts a consumer into the message that creates its host, and names the pool of an earlier one', async () => {
  const traits = Array.from({ length: 300 }, (_, index) => `CUSTOM_${index}_${'X'.repeat(240)}`);
  const pool = { uuid: 'f', generation: 5, traits: ['MISC_SHARES_VIA_AGGREGATE', ...traits] };
  const placement = new MockPlacement([host('a'), pool], [{ uuid: 'e', holds: { a: { VCPU: 1 }, f: { DISK_GB: 1 } } }]);
  expect((await placement.import()).messages).toMatchObject([
    { providers: [{ uuid: 'f', ifGeneration: null, addToGeneration: 5, shared: true }], workloads: [] },
    {
      providers: [
        { uuid: 'a', ifGeneration: null },
        { uuid: 'f', ifGeneration: 5 },
      ],
      workloads: [{ workload: 'e', ifGeneration: null }],
    },
  ]);
});

it('notes what a cell can not store', async () => {
  const deep = Array.from({ length: 16 }, (_, level) => host(`a${level + 1}`, { parent: `a${level}` }));
  const inventories = { VCPU: { total: 8, reserved: 9, allocation_ratio: 0 } };
  const { messages, notes } = await new MockPlacement(
    [host('a0'), ...deep, { uuid: 'b', inventories }],
    [{ uuid: 'e', holds: { a3: { VCPU: 2 } } }],
  ).import();
  expect(messages).toMatchObject([{ providers: [{ inventory: { VCPU: { reserved: 8 } } }], workloads: [] }]);
  expect(notes).toEqual(
    ['16 levels', 'has less than no VCPU', 'e loses its 2 VCPU', 'e is left out'].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

it('notes a consumer that is deleted after it was read, which changes no generation', async () => {
  const placement = new MockPlacement([host('a')], [{ uuid: 'e', holds: { a: { VCPU: 1 } } }]);
  placement.intercept = (path) => void (path === '/traits' && placement.consumers.pop());
  expect((await placement.import()).notes).toEqual([
    'provider "rp-a" (a) has 0 VCPU in use, and its consumers come with 1: it changed during the read',
  ]);
});
