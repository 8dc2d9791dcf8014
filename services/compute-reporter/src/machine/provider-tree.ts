import type { Resources, Stock } from '@berth/contracts';
import type { Gpu } from './gpus.ts';
import type { NumaNode } from './numa-nodes.ts';

const MILLI_PER_GPU = 1000;

export interface Hardware {
  readonly nodes: readonly NumaNode[];
  readonly gpus: readonly Gpu[];
  readonly cpuFlags: readonly string[];
  readonly diskGb: number;
}

/** A provider of this machine while its report is being put together. */
export interface Provider {
  readonly provider: string;
  readonly inventory: Record<string, Stock>;
  readonly capabilities: string[];
  readonly children: Provider[];
}

export function childName(host: string, child: string): string {
  return `${host}/${child}`;
}

export function providersIn(root: Provider): Provider[] {
  return [root, ...root.children.flatMap(providersIn)];
}

export function buildTree(name: string, hardware: Hardware, splitByNuma: boolean): Provider {
  const { nodes, gpus, cpuFlags, diskGb } = hardware;
  const host = providerOf(
    name,
    { DISK_GB: diskGb },
    cpuFlags.map((flag) => `hw:cpu:${flag}`),
  );
  const parents = new Map<number, Provider>();
  for (const { number, amounts } of nodes) {
    if (splitByNuma && nodes.length > 1) {
      const node = providerOf(childName(name, `numa${number}`), amounts, ['hw:numa:node']);
      host.children.push(node);
      parents.set(number, node);
    } else addAmounts(host, amounts);
  }
  for (const { address, numaNode, capabilities } of gpus) {
    const gpu = providerOf(childName(name, `gpu-${address}`), { GPU_MILLI: MILLI_PER_GPU }, capabilities);
    (parents.get(numaNode) ?? host).children.push(gpu);
  }
  return host;
}

function providerOf(name: string, amounts: Resources, capabilities: readonly string[]): Provider {
  const provider: Provider = { provider: name, inventory: {}, capabilities: [...capabilities], children: [] };
  addAmounts(provider, amounts);
  return provider;
}

function addAmounts({ inventory }: Provider, amounts: Resources): void {
  for (const [resourceClass, amount] of Object.entries(amounts)) {
    inventory[resourceClass] = { total: (inventory[resourceClass]?.total ?? 0) + amount };
  }
}
