import type { Dice } from './dice.ts';
import { DISABLED, type Fleet, type Inventories, type Provider, SHARES, uuidOf } from './fleet.ts';

export const AGGREGATES = ['red', 'green', 'blue', 'amber'].map(uuidOf);
export const HOST_TRAITS = ['HW_CPU_X86_AVX2', 'HW_CPU_X86_SGX', 'COMPUTE_NET_ATTACH_INTERFACE'];
/** Any provider may have these, so that a trait that leaked up or down a tree would show. */
export const TRAITS = ['STORAGE_DISK_SSD', 'HW_GPU_API_VULKAN', 'HW_NIC_OFFLOAD_GRO', 'HW_CPU_X86_AVX2'];
export const NUMA_TRAIT = 'HW_NUMA_ROOT';
export const METAL_CLASS = 'CUSTOM_GOLD_2X';

/** A usual amount of each class. Inventories and requests are small multiples of it, so that they often collide. */
export const UNITS = { VCPU: 2, MEMORY_MB: 512, DISK_GB: 10, VGPU: 1, SRIOV_NET_VF: 1, IPV4_ADDRESS: 1 };
export type ResourceClass = keyof typeof UNITS;

// Exact in binary. Where Placement's floating point differs has a test of its own.
const RATIOS = [0.75, 1.25, 1.5, 2, 4];

export function randomFleet(dice: Dice): Fleet {
  return [
    ...dice.times(2, 3, (index) => flatHost(dice, `flat${index}`)),
    ...dice.times(4, 6, (index) => numaHost(dice, `tree${index}`)),
    ...dice.times(2, 3, (index) => pool(dice, `pool${index}`)),
    ...dice.times(1, 3, (index) => ironicNode(dice, `metal${index}`)),
  ];
}

function flatHost(dice: Dice, name: string): Provider {
  return host(dice, name, ['VCPU', 'MEMORY_MB'], []);
}

function numaHost(dice: Dice, name: string): Provider {
  const memoryByNode = dice.chance(0.7);
  const nodes = dice.times(2, 3, (index) => {
    const node = child(dice, `${name}_numa${index}`, memoryByNode ? ['VCPU', 'MEMORY_MB'] : ['VCPU']);
    return { ...node, traits: [NUMA_TRAIT, ...node.traits], children: devices(dice, node.name, 2) };
  });
  return host(dice, name, memoryByNode ? [] : ['MEMORY_MB'], [...nodes, ...devices(dice, name, 1)]);
}

function host(dice: Dice, name: string, classes: ResourceClass[], children: Provider[]): Provider {
  return {
    name,
    inventories: inventoriesOf(dice, [...classes, ...dice.some(['DISK_GB'] as const, 0.5)], 10),
    traits: [
      ...new Set([...dice.some(HOST_TRAITS, 0.6), ...dice.some(TRAITS, 0.3), ...dice.some([DISABLED], 0.1)]),
    ],
    aggregates: dice.some(AGGREGATES, 0.4),
    children,
  };
}

/** GPUs, and network cards that hold nothing themselves but have ports below them. */
function devices(dice: Dice, parent: string, most: number): Provider[] {
  return dice.times(0, most, (index) => {
    if (dice.chance(0.55)) return child(dice, `${parent}_gpu${index}`, ['VGPU']);
    const card = child(dice, `${parent}_nic${index}`, []);
    return {
      ...card,
      children: dice.times(1, 2, (port) => child(dice, `${card.name}_port${port}`, ['SRIOV_NET_VF'])),
    };
  });
}

function child(dice: Dice, name: string, classes: ResourceClass[]): Provider & { traits: string[] } {
  const inventories = inventoriesOf(dice, classes, 7);
  return { name, inventories, traits: dice.some(TRAITS, 0.45), aggregates: dice.some(AGGREGATES, 0.04) };
}

function pool(dice: Dice, name: string): Provider {
  const classes = dice.pick<ResourceClass[]>([
    ['DISK_GB'],
    ['DISK_GB'],
    ['IPV4_ADDRESS'],
    ['DISK_GB', 'IPV4_ADDRESS'],
  ]);
  return {
    name,
    inventories: inventoriesOf(dice, classes, 24),
    traits: [SHARES, ...dice.some(TRAITS, 0.45)],
    aggregates: dice.shuffle(AGGREGATES).slice(0, dice.pick([0, 1, 1, 1, 2, 2])),
  };
}

function ironicNode(dice: Dice, name: string): Provider {
  return {
    name,
    inventories: { [METAL_CLASS]: { total: 1, max_unit: 1, reserved: dice.pick([0, 0, 1]) } },
    traits: dice.some(HOST_TRAITS, 0.6),
    aggregates: dice.some(AGGREGATES, 0.4),
  };
}

function inventoriesOf(dice: Dice, classes: ResourceClass[], mostUnits: number): Inventories {
  const inventoryOf = (unit: number): Inventories[string] => ({
    total: unit * dice.between(Math.ceil(mostUnits / 4), mostUnits) + dice.between(0, 1),
    ...(dice.chance(0.25) && { reserved: dice.between(1, unit) }),
    ...(dice.chance(0.35) && { allocation_ratio: dice.pick(RATIOS) }),
    ...(dice.chance(0.1) && { min_unit: 2 * unit }),
    ...(dice.chance(0.25) && { max_unit: unit * dice.between(2, 4) }),
    ...(dice.chance(0.12) && { step_size: 2 * unit }),
  });
  return Object.fromEntries(
    classes.map((resourceClass) => [resourceClass, inventoryOf(UNITS[resourceClass])]),
  );
}
