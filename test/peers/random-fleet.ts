import type { Rng } from '../harness/rng.ts';
import { DISABLED, type Fleet, type Inventories, type Provider, SHARES, uuidOf } from './fleet.ts';

export const AGGREGATES = ['red', 'green', 'blue', 'amber'].map(uuidOf);
export const HOST_TRAITS = ['HW_CPU_X86_AVX2', 'HW_CPU_X86_SGX', 'COMPUTE_NET_ATTACH_INTERFACE'];
/** Any provider may have these, so that a trait that leaked up or down a tree would show. */
export const TRAITS = ['STORAGE_DISK_SSD', 'HW_GPU_API_VULKAN', 'HW_NIC_OFFLOAD_GRO', 'HW_CPU_X86_AVX2'];
export const NUMA_TRAIT = 'HW_NUMA_ROOT';
export const METAL_CLASS = 'CUSTOM_GOLD_2X';

/** A typical amount of each class. Inventories and requests are small multiples of it, so that limits are often hit. */
export const UNITS = { VCPU: 2, MEMORY_MB: 512, DISK_GB: 10, VGPU: 1, SRIOV_NET_VF: 1, IPV4_ADDRESS: 1 };
export type ResourceClass = keyof typeof UNITS;

// These are exact in binary floating point. Placement's rounding of other ratios has its own test.
const RATIOS = [0.75, 1.25, 1.5, 2, 4];

export function randomFleet(rng: Rng): Fleet {
  return [
    ...rng.times(2, 3, (index) => flatHost(rng, `flat${index}`)),
    ...rng.times(4, 6, (index) => numaHost(rng, `tree${index}`)),
    ...rng.times(2, 3, (index) => pool(rng, `pool${index}`)),
    ...rng.times(1, 3, (index) => ironicNode(rng, `metal${index}`)),
  ];
}

function flatHost(rng: Rng, name: string): Provider {
  return host(rng, name, ['VCPU', 'MEMORY_MB'], []);
}

function numaHost(rng: Rng, name: string): Provider {
  const memoryByNode = rng.chance(0.7);
  const nodes = rng.times(2, 3, (index) => {
    const node = child(rng, `${name}_numa${index}`, memoryByNode ? ['VCPU', 'MEMORY_MB'] : ['VCPU']);
    return { ...node, traits: [NUMA_TRAIT, ...node.traits], children: devices(rng, node.name, 2) };
  });
  return host(rng, name, memoryByNode ? [] : ['MEMORY_MB'], [...nodes, ...devices(rng, name, 1)]);
}

function host(rng: Rng, name: string, classes: ResourceClass[], children: Provider[]): Provider {
  return {
    name,
    inventories: inventoriesOf(rng, [...classes, ...rng.subset(['DISK_GB'] as const, 0.5)], 10),
    traits: [...new Set([...rng.subset(HOST_TRAITS, 0.6), ...rng.subset(TRAITS, 0.3), ...rng.subset([DISABLED], 0.1)])],
    aggregates: rng.subset(AGGREGATES, 0.4),
    children,
  };
}

/** GPUs, and network cards that have no inventory themselves but have ports as children. */
function devices(rng: Rng, parent: string, max: number): Provider[] {
  return rng.times(0, max, (index) => {
    if (rng.chance(0.55)) return child(rng, `${parent}_gpu${index}`, ['VGPU']);
    const card = child(rng, `${parent}_nic${index}`, []);
    return {
      ...card,
      children: rng.times(1, 2, (port) => child(rng, `${card.name}_port${port}`, ['SRIOV_NET_VF'])),
    };
  });
}

function child(rng: Rng, name: string, classes: ResourceClass[]): Provider & { traits: string[] } {
  const inventories = inventoriesOf(rng, classes, 7);
  return { name, inventories, traits: rng.subset(TRAITS, 0.45), aggregates: rng.subset(AGGREGATES, 0.04) };
}

function pool(rng: Rng, name: string): Provider {
  const classes = rng.pick<ResourceClass[]>([['DISK_GB'], ['DISK_GB'], ['IPV4_ADDRESS'], ['DISK_GB', 'IPV4_ADDRESS']]);
  return {
    name,
    inventories: inventoriesOf(rng, classes, 24),
    traits: [SHARES, ...rng.subset(TRAITS, 0.45)],
    aggregates: rng.shuffle(AGGREGATES).slice(0, rng.pick([0, 1, 1, 1, 2, 2])),
  };
}

function ironicNode(rng: Rng, name: string): Provider {
  return {
    name,
    inventories: { [METAL_CLASS]: { total: 1, max_unit: 1, reserved: rng.pick([0, 0, 1]) } },
    traits: rng.subset(HOST_TRAITS, 0.6),
    aggregates: rng.subset(AGGREGATES, 0.4),
  };
}

function inventoriesOf(rng: Rng, classes: ResourceClass[], maxUnits: number): Inventories {
  const inventoryOf = (unit: number): Inventories[string] => ({
    total: unit * rng.between(Math.ceil(maxUnits / 4), maxUnits) + rng.between(0, 1),
    ...(rng.chance(0.25) && { reserved: rng.between(1, unit) }),
    ...(rng.chance(0.35) && { allocation_ratio: rng.pick(RATIOS) }),
    ...(rng.chance(0.1) && { min_unit: 2 * unit }),
    ...(rng.chance(0.25) && { max_unit: unit * rng.between(2, 4) }),
    ...(rng.chance(0.12) && { step_size: 2 * unit }),
  });
  return Object.fromEntries(classes.map((resourceClass) => [resourceClass, inventoryOf(UNITS[resourceClass])]));
}
