import type { InventoryRecord, ProviderNode } from '@berth/api';
import type { FleetEntity, ProviderEntity } from '@berth/state';
import type { Rng } from '../../harness/rng.ts';

export const CAPABILITIES = ['hw:fast', 'hw:cpu:avx', 'os:new'];
export const POOLS = ['p1', 'p2', 'p3'];

/** Amounts are small, so that limits are reached and costs tie. */
export function randomInventory(random: Rng, min: number, max: number): InventoryRecord {
  const total = random.between(min, max);
  if (random.chance(0.75)) return { total };
  return {
    total,
    ...random.pick([
      { reserved: 1 },
      { allocationRatio: random.pick([0.5, 1.15, 1.5, 2]) },
      { minUnit: 2 },
      { maxUnit: 2 },
      { stepSize: 2 },
    ]),
  };
}

export function randomHost(random: Rng, provider: string): ProviderEntity {
  const base = { type: 'provider', provider, topology: randomTopology(random) } as const;
  if (random.chance(0.08)) return { ...base, baremetal: random.pick(['gold', 'gold', 'iron']) };
  const device = (name: string): ProviderNode => ({
    provider: name,
    inventory: { GPU: randomInventory(random, 1, 4) },
  });
  const numaNode = (name: string): ProviderNode => ({
    provider: name,
    inventory: { VCPU: randomInventory(random, 2, 6), MEMORY_MB: randomInventory(random, 4, 8) },
    children: random.times(0, 2, (index) => device(`${name}/gpu${index}`)),
  });
  const disk = random.chance(0.5) ? { DISK_GB: randomInventory(random, 2, 8) } : {};
  const available = random.chance(0.03) ? false : undefined;
  if (random.chance(0.4)) {
    const children = random.times(random.chance(0.3) ? 1 : 2, 2, (index) => numaNode(`${provider}/numa${index}`));
    return { ...base, available, inventory: disk as ProviderEntity['inventory'], children };
  }
  const inventory = { VCPU: randomInventory(random, 4, 8), MEMORY_MB: { total: 8 }, ...disk };
  const children = random.times(0, 3, (index) => device(`${provider}/gpu${index}`));
  return { ...base, available, inventory: inventory as ProviderEntity['inventory'], children };
}

export function randomPool(random: Rng, provider: string): ProviderEntity {
  const inventory = {
    [random.chance(0.9) ? 'DISK_GB' : 'TAPE']: randomInventory(random, 2, 12),
    ...(random.chance(0.3) && { ADDRESS: randomInventory(random, 1, 4) }),
  };
  return { type: 'provider', provider, shared: true, inventory, topology: randomTopology(random) };
}

export function randomCapabilities(random: Rng, provider: string): FleetEntity {
  const source = random.pick(['agent', 'storage', null]);
  return { type: 'capabilities', provider, source, capabilities: random.subset(CAPABILITIES, 0.6) };
}

export function randomCondition(random: Rng, provider: string): FleetEntity {
  const fields = random.pick([
    { type: 'condition', status: 'disabled' },
    { type: 'condition', down: true },
    { type: 'condition', cleaning: 'c0' },
    { type: 'load', ioOps: 1 },
    { type: 'load', ioOps: 2, memory: 0.25 },
    { type: 'load', cpu: 0.5, memory: 0.25 },
    { type: 'load', cpu: 0.9 },
  ] as const);
  return { provider, ...fields };
}

/** Racks and power feeds overlap without nesting. */
function randomTopology(random: Rng): Record<string, string> {
  const places = [
    ['rack', random.pick(['r1', 'r2', 'r3'])],
    ['feed', random.pick(['f1', 'f2', 'f3'])],
    ['zone', random.pick(['z1', 'z2'])],
  ];
  return Object.fromEntries(random.subset(places, 0.93));
}
