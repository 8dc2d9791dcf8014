// The smallest case of each known difference, so that we notice when a new Placement release removes one.
import { expect, it } from 'vitest';
import { AGREED, type Comparison, compare, DISAGREED, withImport } from './comparison.ts';
import { createFleet, type Fleet, type Provider, SHARES, uuidOf } from './fleet.ts';
import { withPlacement } from './placement-server.ts';
import { EMPTY_REQUEST, type Group, type Request } from './request.ts';

const [STORAGE, RACK] = [uuidOf('storage'), uuidOf('rack')];
const pool: Provider = {
  name: 'pool',
  inventories: { DISK_GB: { total: 100 } },
  traits: [SHARES],
  aggregates: [STORAGE],
};

function host(name: string, more?: Partial<Provider>): Provider {
  return { name, inventories: { VCPU: { total: 4 } }, aggregates: [STORAGE], ...more };
}

function group(name: string, resources: Group['resources'], traits: Group['traits'] = {}): Group {
  return { name, resources, traits };
}

function compareOn(fleet: Fleet, ...requests: Partial<Request>[]): Promise<Comparison[]> {
  return withPlacement(async (placement) => {
    await createFleet(placement, fleet);
    return withImport(placement, async (cell) => {
      const comparisons: Comparison[] = [];
      for (const request of requests) {
        comparisons.push(await compare({ ...EMPTY_REQUEST, ...request }, cell, { placement, fleet }));
      }
      return comparisons;
    });
  });
}

it('lets a host in the required aggregate use a pool outside it', async () => {
  const request = { resources: { VCPU: 1, DISK_GB: 1 }, memberOf: { require: [RACK] } };
  expect(await compareOn([host('h1', { aggregates: [STORAGE, RACK] }), pool], request)).toMatchObject([
    { allocations: { h1: { VCPU: 1 }, pool: { DISK_GB: 1 } }, outcome: 'aggregates speak of the host' },
  ]);
});

it('refuses a pool that serves no host', async () => {
  expect(await compareOn([pool], { resources: { DISK_GB: 1 } })).toMatchObject([
    { allocations: undefined, outcome: 'a pool is not a host' },
  ]);
});

it('pairs a pool with each of the hosts that share it', async () => {
  const fleet = [host('h1'), host('h2', { inventories: { VGPU: { total: 1 } } }), pool];
  const requests = ['VCPU', 'VGPU'].map((resourceClass) => ({
    resources: { DISK_GB: 1 },
    groups: [group('_a', { [resourceClass]: 1 })],
  }));
  const comparisons = await compareOn(fleet, ...requests);
  expect(comparisons).toMatchObject([{ allocations: { h1: { VCPU: 1 } } }, { allocations: { h2: { VGPU: 1 } } }]);
  expect(comparisons.map(({ outcome }) => outcome)).toContain('Placement pairs a pool with one of its hosts only');
});

it('counts a class once when an isolated group shares it with the unsuffixed one', async () => {
  const fleet = [
    host('h1', {
      inventories: {},
      children: [
        host('a', { inventories: { VCPU: { total: 2 } } }),
        host('b', { inventories: { VCPU: { total: 2 } } }),
      ],
    }),
  ];
  const request = {
    resources: { VCPU: 1 },
    groups: [group('_a', { VCPU: 1 }), group('_b', { VCPU: 1 })],
    isolate: true,
  };
  const [comparison] = await compareOn(fleet, request);
  expect(
    Object.values(comparison?.allocations ?? {})
      .map(({ VCPU }) => VCPU)
      .sort(),
  ).toEqual([1, 2]);
  expect(comparison?.outcome).toMatch(/^Placement miscounts/);
});

it('anchors a subtree at a part that only forbids', async () => {
  const groups = [group('_a', { VCPU: 1 }), group('_b', {}, { forbid: ['HW_NUMA_ROOT'] })];
  expect(await compareOn([host('h1')], { groups, sameSubtree: [['_a', '_b']] })).toMatchObject([
    { allocations: { h1: { VCPU: 1 } }, outcome: expect.stringContaining('only forbids') },
  ]);
});

it('finds 115 in 100 × 1.15, where Placement finds 114', async () => {
  const fleet = [host('h1', { inventories: { VCPU: { total: 100, allocation_ratio: 1.15 } } })];
  expect(await compareOn(fleet, ...[114, 115, 116].map((VCPU) => ({ resources: { VCPU } })))).toMatchObject([
    { allocations: { h1: { VCPU: 114 } }, outcome: AGREED },
    { allocations: { h1: { VCPU: 115 } }, outcome: DISAGREED },
    { allocations: undefined, outcome: AGREED },
  ]);
});
