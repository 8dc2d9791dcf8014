import { cpus, totalmem } from 'node:os';
import type { Resources } from '@berth/api';
import { sumOf } from '@berth/base';
import { numberedFolders, readText } from './sysfs.ts';

const KB_PER_MB = 1024;
const KB_PER_GB = 1024 * KB_PER_MB;

export interface NumaNode {
  readonly number: number;
  /** Holds only the classes whose amount is above 0. */
  readonly amounts: Resources;
}

/** What the memory load must allow for. */
export interface MachineMemory {
  readonly freeHugePagesKb: number;
  /** The memory of the nodes without CPUs. */
  readonly unreported: { readonly totalKb: number; readonly freeKb: number };
}

/**
 * Returns the NUMA nodes that have CPUs. The memory of any other is a GPU's or a slower tier. A machine without NUMA
 * information counts as one node.
 */
export async function discoverNumaNodes(sysfs: string): Promise<{ nodes: NumaNode[]; memory: MachineMemory }> {
  const online = new Set(parseCpuList(await readText(`${sysfs}/devices/system/cpu/online`)));
  const folders = await numberedFolders(`${sysfs}/devices/system/node`, /^node(\d+)$/);
  const all = await Promise.all(folders.map(({ number, folder }) => readNode(number, folder, online)));
  const withoutCpus = all.filter(({ threads }) => threads === 0);
  const nodes = all.filter(({ threads }) => threads > 0);
  const unreported = {
    totalKb: sumOf(withoutCpus, ({ totalKb }) => totalKb),
    freeKb: sumOf(withoutCpus, ({ freeKb }) => freeKb),
  };
  if (nodes.length === 0) {
    const hugePages = await readHugePages(`${sysfs}/kernel/mm/hugepages`);
    const totalKb = totalmem() / 1024 - unreported.totalKb;
    nodes.push({ number: 0, threads: cpus().length, totalKb, freeKb: 0, hugePages });
  }
  const freeHugePagesKb = sumOf(
    nodes.flatMap(({ hugePages }) => hugePages),
    ({ sizeKb, free }) => sizeKb * free,
  );
  return { nodes: nodes.map(nodeOf), memory: { freeHugePagesKb, unreported } };
}

interface NodeFigures {
  readonly number: number;
  readonly threads: number;
  readonly totalKb: number;
  readonly freeKb: number;
  readonly hugePages: readonly HugePages[];
}

interface HugePages {
  readonly sizeKb: number;
  readonly persistent: number;
  readonly free: number;
}

async function readNode(number: number, folder: string, online: ReadonlySet<number>): Promise<NodeFigures> {
  const listed = parseCpuList(await readText(`${folder}/cpulist`));
  const meminfo = await readText(`${folder}/meminfo`);
  return {
    number,
    threads: listed.filter((cpu) => online.size === 0 || online.has(cpu)).length,
    totalKb: Number(/MemTotal:\s*(\d+) kB/.exec(meminfo)?.[1] ?? 0),
    freeKb: Number(/MemFree:\s*(\d+) kB/.exec(meminfo)?.[1] ?? 0),
    hugePages: await readHugePages(`${folder}/hugepages`),
  };
}

async function readHugePages(parent: string): Promise<HugePages[]> {
  const sizes: HugePages[] = [];
  for (const { number: sizeKb, folder } of await numberedFolders(parent, /^hugepages-(\d+)kB$/)) {
    const count = async (file: string): Promise<number> => Number(await readText(`${folder}/${file}`));
    // Surplus pages are borrowed from ordinary memory, and return to it when they are freed.
    const persistent = (await count('nr_hugepages')) - (await count('surplus_hugepages'));
    sizes.push({ sizeKb, persistent, free: await count('free_hugepages') });
  }
  return sizes;
}

/** Splits memory into one resource class for each huge page size, counted in pages, and the remaining MEMORY_MB. */
function nodeOf({ number, threads, totalKb, hugePages }: NodeFigures): NumaNode {
  const ordinaryKb = totalKb - sumOf(hugePages, ({ sizeKb, persistent }) => sizeKb * persistent);
  const amounts: Array<readonly [string, number]> = [
    ['VCPU', threads],
    ['MEMORY_MB', Math.floor(ordinaryKb / KB_PER_MB)],
    ...hugePages.map(({ sizeKb, persistent }) => [hugePageClass(sizeKb), persistent] as const),
  ];
  return { number, amounts: Object.fromEntries(amounts.filter(([, amount]) => amount > 0)) };
}

/** Expands `0-2,8` to 0, 1, 2 and 8. */
function parseCpuList(text: string): number[] {
  return [...text.matchAll(/(\d+)(?:-(\d+))?/g)].flatMap(([, first, last = first]) =>
    Array.from({ length: Number(last) - Number(first) + 1 }, (_, step) => Number(first) + step),
  );
}

function hugePageClass(sizeKb: number): string {
  if (sizeKb % KB_PER_GB === 0) return `HUGEPAGES_${sizeKb / KB_PER_GB}G`;
  return sizeKb % KB_PER_MB === 0 ? `HUGEPAGES_${sizeKb / KB_PER_MB}M` : `HUGEPAGES_${sizeKb}K`;
}
