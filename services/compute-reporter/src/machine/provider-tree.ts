import { type InventoryRecord, MILLI_PER_GPU, type Resources } from '@berth/api';
import type { Gpu } from './gpus.ts';
import type { NumaNode } from './numa-nodes.ts';
import type { MachineSettings } from './settings-file.ts';

export interface Hardware {
  readonly nodes: readonly NumaNode[];
  readonly gpus: readonly Gpu[];
  readonly cpuFlags: readonly string[];
  readonly diskGb: number;
}

/** A mutable node of this machine's provider tree, from which the inventory report is built. */
export interface LocalProvider {
  readonly provider: string;
  readonly inventory: Record<string, InventoryRecord>;
  readonly capabilities: string[];
  readonly children: LocalProvider[];
}

export function childName(host: string, child: string): string {
  return `${host}/${child}`;
}

export function providersIn(root: LocalProvider): LocalProvider[] {
  return [root, ...root.children.flatMap(providersIn)];
}

/** NUMA nodes become children of the host if there are several. Each GPU is a child of its node, or of the host. */
export function buildTree(name: string, hardware: Hardware, settings: MachineSettings): LocalProvider {
  const { nodes, gpus, cpuFlags, diskGb } = hardware;
  const cpuCapabilities = cpuFlags.map((flag) => `hw:cpu:${flag}`);
  const host = providerOf(name, { DISK_GB: diskGb }, cpuCapabilities);
  const parents = new Map<number, LocalProvider>();
  for (const { number, amounts } of nodes) {
    if (settings.numa && nodes.length > 1) {
      const node = providerOf(childName(name, `numa${number}`), amounts, ['hw:numa:node']);
      host.children.push(node);
      parents.set(number, node);
    } else addAmounts(host, amounts);
  }
  for (const { address, numaNode, capabilities, isIntegrated, migDevices } of gpus) {
    const child = `gpu-${address}`;
    if (isIntegrated && !Object.hasOwn(settings.children, child)) continue;
    const gpu = providerOf(childName(name, child), migDevices ? {} : { GPU_MILLI: MILLI_PER_GPU }, capabilities);
    // A slice has a class of its own, so that no request for a whole GPU gets one.
    for (const device of migDevices ?? [])
      gpu.children.push(providerOf(childName(gpu.provider, device), { GPU_MIG: 1 }, capabilities));
    (parents.get(numaNode) ?? host).children.push(gpu);
  }
  return host;
}

function providerOf(name: string, amounts: Resources, capabilities: readonly string[]): LocalProvider {
  const provider: LocalProvider = { provider: name, inventory: {}, capabilities: [...capabilities], children: [] };
  addAmounts(provider, amounts);
  return provider;
}

function addAmounts({ inventory }: LocalProvider, amounts: Resources): void {
  for (const [resourceClass, amount] of Object.entries(amounts)) {
    inventory[resourceClass] = { total: (inventory[resourceClass]?.total ?? 0) + amount };
  }
}
