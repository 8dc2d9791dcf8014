import { describe, expect, it } from 'vitest';
import { type MockConsumer, MockPlacement, type MockProvider, UNLIMITED } from '../import/mock-placement.fixture.ts';
import { takeOverPlacement } from './take-over.ts';

const SHARES = 'MISC_SHARES_VIA_AGGREGATE';
const host = (uuid: string, more?: Partial<MockProvider>): MockProvider => ({
  uuid,
  inventories: { VCPU: { total: 8 } },
  ...more,
});
const pool: MockProvider = { uuid: 'f', inventories: { DISK_GB: { total: 900 } }, traits: [SHARES] };
const gold = { CUSTOM_GOLD_2X: { total: 1, max_unit: 1 } };
const importOf = (providers: MockProvider[], consumers?: MockConsumer[]) =>
  new MockPlacement(providers, consumers).import(takeOverPlacement);
const containing = (...parts: string[]) => parts.map((message) => expect.stringContaining(message));

describe('providers', () => {
  it('are imported with their tree, inventory, traits, aggregates and status', async () => {
    const inventory = {
      total: 64,
      reserved: 2,
      allocation_ratio: 4,
      min_unit: 2,
      max_unit: 64,
      step_size: 2,
    };
    const result = await importOf([
      { ...pool, aggregates: ['99'] },
      {
        uuid: 'b',
        parent: 'a',
        inventories: { VCPU: inventory },
        traits: ['HW_NUMA_ROOT'],
        aggregates: ['99'],
      },
      { uuid: 'a', traits: ['HW_CPU_X86_AVX2', 'COMPUTE_STATUS_DISABLED'] },
    ]);
    const VCPU = { total: 64, reserved: 2, allocationRatio: 4, minUnit: 2, stepSize: 2 };
    const DISK_GB = { total: 900, allocationRatio: 1, maxUnit: UNLIMITED };
    const traits = { type: 'provider.capabilities', source: 'openstack' };
    expect(result).toEqual({
      notes: [],
      messages: [
        {
          type: 'provider.inventory',
          provider: 'rp-a',
          inventory: {},
          children: [{ provider: 'rp-b', inventory: { VCPU } }],
        },
        { ...traits, provider: 'rp-a', capabilities: ['hw:cpu:x86:avx2'] },
        { ...traits, provider: 'rp-b', capabilities: ['hw:numa:root'] },
        { type: 'provider.inventory', provider: 'rp-f', shared: true, inventory: { DISK_GB } },
        { type: 'provider.set', provider: 'rp-a', status: 'disabled' },
        { type: 'aggregate.set', aggregate: '99', providers: ['rp-b', 'rp-f'] },
      ],
    });
  });

  it('join a large aggregate in several messages', async () => {
    const { messages } = await importOf(
      Array.from({ length: 501 }, (_, index) => host(`a${index}`, { aggregates: ['99'] })),
    );
    expect(messages.slice(501)).toMatchObject([{ providers: { length: 500 } }, { addProviders: { length: 1 } }]);
  });

  it.each([
    ['at most 4 levels', [1, 2, 3, 4].map((level) => host(`a${level}`, { parent: `a${level - 1}` }))],
    ['at most 256 providers', Array.from({ length: 256 }, (_, index) => host(`c${index}`, { parent: 'a0' }))],
  ])('are left out, with their consumers, when their tree breaks the limit of %s', async (limit, below) => {
    const { messages, notes } = await importOf(
      [host('a0', { aggregates: ['99'] }), ...below, host('b')],
      [{ uuid: 'e', holds: { a0: { VCPU: 2 } } }],
    );
    expect(messages).toMatchObject([{ provider: 'rp-b' }]);
    expect(notes).toEqual(containing(limit, 'consumer e loses its 2 VCPU on a0', 'consumer e is left out'));
  });

  it('that share resources from inside a tree stay in that tree', async () => {
    const { messages, notes } = await importOf([host('a'), { ...pool, parent: 'a' }]);
    expect(messages[0]).toMatchObject({ children: [{ provider: 'rp-f' }] });
    expect(notes).toEqual(containing('"rp-f" (f) shares its inventory but is part of a tree'));
  });

  it("are named by their UUID if their name is invalid or is another provider's UUID", async () => {
    const { messages, notes } = await importOf([host('a', { name: 'bad\nname' }), host('b', { name: 'a' })]);
    expect(messages).toMatchObject([{ provider: 'a' }, { provider: 'b' }]);
    expect(notes).toEqual(containing('"bad\\nname" (a) has a name', '"a" (b) has a name'));
  });

  it("lose only the trait that can't become a capability", async () => {
    const { messages, notes } = await importOf([host('a', { traits: ['ODD', 'CUSTOM_FINE'] })]);
    expect(messages[1]).toMatchObject({ capabilities: ['custom:fine'] });
    expect(notes).toEqual(containing('the trait ODD of'));
  });

  it.each([{ allocation_ratio: 0 }, { min_unit: 4, max_unit: 2 }])(
    'reserve all of a class with %j',
    async (inventory) => {
      const { messages, notes } = await importOf([{ uuid: 'a', inventories: { VCPU: { total: 8, ...inventory } } }]);
      expect(messages).toMatchObject([{ inventory: { VCPU: { total: 8, reserved: 8 } } }]);
      expect(notes).toEqual(containing('admit no VCPU'));
    },
  );
});

describe('an Ironic node', () => {
  const reserved = { CUSTOM_GOLD_2X: { total: 1, reserved: 1 } };

  it('is bare metal, in maintenance when it is reserved', async () => {
    const node = { type: 'provider.inventory', baremetal: 'gold-2x' };
    expect(
      await importOf([
        { uuid: 'a', inventories: gold },
        { uuid: 'b', inventories: reserved },
      ]),
    ).toEqual({
      messages: [
        { ...node, provider: 'rp-a', available: true },
        { ...node, provider: 'rp-b', available: false },
      ],
      notes: [],
    });
  });

  it('is pointed out when it is both reserved and in use', async () => {
    const { notes } = await importOf(
      [{ uuid: 'a', inventories: reserved }],
      [{ uuid: 'e', holds: { a: { CUSTOM_GOLD_2X: 1 } } }],
    );
    expect(notes).toEqual(containing('only for being in use'));
  });

  it('drops the classes that an old Nova reported for it, unlike a hypervisor with the same inventory', async () => {
    const inventories = { ...gold, VCPU: { total: 8 } };
    const { messages, notes } = await importOf(
      [
        { uuid: 'a', name: 'a', inventories },
        { uuid: 'b', inventories },
      ],
      [{ uuid: 'e', holds: { a: { VCPU: 8 } } }],
    );
    expect(messages).toMatchObject([
      { baremetal: 'gold-2x' },
      { inventory: { VCPU: { total: 8 } } },
      { placements: [{ allocations: { a: { CUSTOM_GOLD_2X: 1 } } }] },
    ]);
    expect(notes).toEqual(containing('its VCPU and their use are left out'));
  });

  it('becomes an ordinary host if its class matches no kind of bare metal', async () => {
    const { messages, notes } = await importOf([{ uuid: 'a', inventories: { CUSTOM_A__B: { total: 1 } } }]);
    expect(messages).toMatchObject([{ inventory: { CUSTOM_A__B: { total: 1 } } }]);
    expect(notes).toEqual(containing('an ordinary host'));
  });
});

describe('a consumer', () => {
  it("becomes a workload of its project's tenant, with parts for a class that it gets from two providers", async () => {
    const { messages, notes } = await importOf(
      [host('a'), host('b', { parent: 'a' }), pool],
      [{ uuid: 'e', holds: { a: { VCPU: 1 }, b: { VCPU: 2 }, f: { DISK_GB: 20 } } }],
    );
    const allocations = { 'rp-a': { VCPU: 1 }, 'rp-b': { VCPU: 2 }, 'rp-f': { DISK_GB: 20 } };
    expect(notes).toEqual([]);
    expect(messages.at(-1)).toEqual({
      type: 'workload.adopt',
      workload: 'e',
      tenant: 'acme',
      resources: { DISK_GB: 20 },
      parts: [{ resources: { VCPU: 1 } }, { resources: { VCPU: 2 } }],
      isolate: true,
      placements: [{ instance: 0, host: 'rp-a', allocations }],
    });
  });

  it('is adopted without a definition when that would need too many parts', async () => {
    const devices = Array.from({ length: 65 }, (_, index) => host(`c${index}`, { parent: 'a' }));
    const holds = Object.fromEntries(devices.map(({ uuid }) => [uuid, { VCPU: 1 }]));
    const { messages } = await importOf([host('a'), ...devices], [{ uuid: 'e', holds }]);
    expect(messages[1]).toEqual({
      type: 'workload.adopt',
      workload: 'e',
      tenant: 'acme',
      placements: expect.any(Array),
    });
  });

  it('on two hosts gets an instance on each, and its pool is counted once', async () => {
    const { messages, notes } = await importOf(
      [host('a'), host('b'), pool],
      [{ uuid: 'e', holds: { a: { VCPU: 1 }, b: { VCPU: 2 }, f: { DISK_GB: 20 } } }],
    );
    expect(messages.at(-1)).toHaveProperty('placements', [
      { instance: 0, host: 'rp-a', allocations: { 'rp-a': { VCPU: 1 }, 'rp-f': { DISK_GB: 20 } } },
      { instance: 1, host: 'rp-b', allocations: { 'rp-b': { VCPU: 2 } } },
    ]);
    expect(notes).toEqual(containing('spans rp-a and rp-b'));
  });

  it('on no host is left out, and what it holds is reserved', async () => {
    const { messages, notes } = await importOf([pool], [{ uuid: 'e', holds: { f: { DISK_GB: 20 } } }]);
    expect(messages).toMatchObject([{ inventory: { DISK_GB: { reserved: 20 } } }]);
    expect(notes).toEqual(['consumer e is left out: it is on no host, so its 20 DISK_GB on rp-f is reserved instead']);
  });

  it('whose project has no valid name gets no tenant', async () => {
    const { messages, notes } = await importOf([host('a')], [{ uuid: 'e', project: '\t', holds: { a: { VCPU: 1 } } }]);
    expect(messages[1]).not.toHaveProperty('tenant');
    expect(notes).toEqual(containing('loses its project'));
  });
});

it('notes everything that changes during the read', async () => {
  const placement = new MockPlacement(
    [host('a'), host('b'), host('c', { parent: 'b' })],
    [{ uuid: 'e', holds: { a: { VCPU: 1 } } }],
  );
  placement.intercept = (path) => {
    if (path.endsWith('/b/traits')) placement.providers = [host('a', { generation: 2 }), host('c'), host('d')];
    if (path === '/allocations/e') placement.consumers = [];
  };
  const { messages, notes } = await placement.import(takeOverPlacement);
  expect(messages).toMatchObject([{ provider: 'rp-a' }]);
  expect(notes).toEqual(
    containing(
      '(a) changed during the read',
      '(c) changed during the read',
      '(d) was created during the read',
      '(b) was deleted during the read',
      'consumer e is left out: it was deleted during the read',
      '(c) is left out: the root of its tree was not read',
    ),
  );
});
