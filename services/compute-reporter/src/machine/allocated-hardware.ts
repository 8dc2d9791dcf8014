// The reverse of provider-tree.ts: which of this machine's hardware an instance's allocations name.
import type { Allocations, Resources } from '@berth/api';
import { sumOf } from '@berth/base';

const NUMA_NODE = /^numa(\d+)$/;
const GPU = /^gpu-([\da-f]{4,}:[\da-f]{2}:[\da-f]{2}\.[0-7])(?:\/mig-(\d+)-(\d+))?$/;

export interface AllocatedGpu {
  /** Its PCI address. */
  readonly address: string;
  /** The numbers of its GPU instance and its compute instance, if it is a MIG device. */
  readonly mig?: readonly [number, number];
  readonly amounts: Resources;
}

export interface AllocatedHardware {
  /** The sum over the host and its children, by class. */
  readonly totals: Resources;
  /** Empty if the host reports no NUMA nodes. */
  readonly nodes: ReadonlyArray<{ readonly number: number; readonly amounts: Resources }>;
  readonly gpus: readonly AllocatedGpu[];
  readonly pools: ReadonlyArray<{ readonly name: string; readonly amounts: Resources }>;
}

export function allocatedHardware(host: string, allocations: Allocations): AllocatedHardware {
  const all = Object.entries(allocations)
    .sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }))
    .map(([name, amounts]) => ({ name, amounts, child: name.slice(host.length + 1) }));
  const own = all.filter(({ name }) => name === host || name.startsWith(`${host}/`));
  const classes = new Set(own.flatMap(({ amounts }) => Object.keys(amounts)));
  return {
    totals: Object.fromEntries([...classes].map((each) => [each, sumOf(own, ({ amounts }) => amounts[each] ?? 0)])),
    nodes: own.flatMap(({ child, amounts }) => {
      const [, number] = NUMA_NODE.exec(child) ?? [];
      return number ? [{ number: Number(number), amounts }] : [];
    }),
    gpus: own.flatMap(({ child, amounts }): AllocatedGpu[] => {
      const [, address, gpuInstance, computeInstance] = GPU.exec(child) ?? [];
      const mig = gpuInstance ? ([Number(gpuInstance), Number(computeInstance)] as const) : undefined;
      return address ? [{ address, mig, amounts }] : [];
    }),
    pools: all.filter((each) => !own.includes(each)).map(({ name, amounts }) => ({ name, amounts })),
  };
}
