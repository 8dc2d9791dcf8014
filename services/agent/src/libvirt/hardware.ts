// What an instance's allocations ask of its domain.
import { MILLI_PER_GPU, type Resources } from '@berth/api';
import { allocatedHardware, readText } from '@berth/compute-reporter';
import type { Label } from '../driver/driver.ts';

export const KIB_PER_MB = 1024;
export const BYTES_PER_GB = 2 ** 30;
const PAGE_UNITS = { G: 2 ** 20, M: 2 ** 10, K: 1 };
const HUGE_PAGES = /^HUGEPAGES_(\d+)([GMK])$/;

export interface Hardware {
  readonly vcpus: number;
  readonly memoryKib: number;
  /** The size of the huge pages that make up the memory, if they do. */
  readonly pageKib?: number;
  /** The host's NUMA nodes that give vCPUs or memory. */
  readonly nodes: ReadonlyArray<{ readonly number: number; readonly vcpus: number; readonly memoryKib: number }>;
  /** PCI addresses. */
  readonly gpus: readonly string[];
  readonly diskGb?: number;
  readonly pool?: string;
}

/** Each NUMA node's CPUs by its number, as a list such as `0-3,8`. */
export type NodeCpus = ReadonlyMap<number, string>;

export function hardwareOf({ host, allocations }: Pick<Label, 'host' | 'allocations'>): Hardware {
  const { totals, nodes, gpus, pools } = allocatedHardware(host, allocations);
  const [pageClass, otherPageClass] = Object.keys(totals).filter((each) => HUGE_PAGES.test(each) && totals[each]);
  if (otherPageClass) throw new Error('a virtual machine takes huge pages of one size only');
  const [, count, unit] = HUGE_PAGES.exec(pageClass ?? '') ?? [];
  const pageKib = pageClass ? Number(count) * PAGE_UNITS[unit as keyof typeof PAGE_UNITS] : undefined;
  const sizeOf = (amounts: Resources): { vcpus: number; memoryKib: number } => ({
    vcpus: amounts.VCPU ?? 0,
    memoryKib: (amounts[pageClass ?? 'MEMORY_MB'] ?? 0) * (pageKib ?? KIB_PER_MB),
  });
  const size = sizeOf(totals);
  if (!size.vcpus || !size.memoryKib) throw new Error('a virtual machine needs VCPU, and MEMORY_MB or huge pages');

  for (const { address, mig, amounts } of gpus) {
    if (mig || amounts.GPU_MILLI !== MILLI_PER_GPU)
      throw new Error(`a virtual machine takes only whole GPUs, not a ${mig ? 'MIG device' : 'share'} of ${address}`);
  }
  const [pool, otherPool] = pools.filter(({ amounts }) => amounts.DISK_GB);
  if (otherPool || (pool && totals.DISK_GB))
    throw new Error('a virtual machine has one disk, so its DISK_GB must come from one place');
  return {
    ...size,
    pageKib,
    nodes: nodes
      .map(({ number, amounts }) => ({ number, ...sizeOf(amounts) }))
      .filter(({ vcpus, memoryKib }) => vcpus + memoryKib > 0),
    gpus: gpus.map(({ address }) => address),
    diskGb: (pool?.amounts ?? totals).DISK_GB || undefined,
    pool: pool?.name,
  };
}

export function memoryAmounts(memoryKib: number, pageKib?: number): Resources {
  if (!pageKib) return { MEMORY_MB: Math.ceil(memoryKib / KIB_PER_MB) };
  const [unit, kib] = Object.entries(PAGE_UNITS).find(([, each]) => pageKib % each === 0) ?? ['K', 1];
  return { [`HUGEPAGES_${pageKib / kib}${unit}`]: Math.ceil(memoryKib / pageKib) };
}

export async function readNodeCpus(nodes: ReadonlyArray<{ number: number }>, sysfs = '/sys'): Promise<NodeCpus> {
  const cpus = new Map<number, string>();
  for (const { number } of nodes) {
    const list = await readText(`${sysfs}/devices/system/node/node${number}/cpulist`);
    if (!list) throw new Error(`this host has no NUMA node ${number} with CPUs`);
    cpus.set(number, list);
  }
  return cpus;
}

/** Expands a list of CPUs or nodes in libvirt's notation: `0-3,^2` is 0, 1 and 3. */
export function parseSet(text: string): number[] {
  const members = new Set<number>();
  for (const [, excluded, first, last = first] of text.matchAll(/(\^?)(\d+)(?:-(\d+))?/g))
    for (let each = Number(first); each <= Number(last); each++) members[excluded ? 'delete' : 'add'](each);
  return [...members].sort((left, right) => left - right);
}
