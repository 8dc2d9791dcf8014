import { cpus, totalmem } from 'node:os';
import type { Resources } from '@berth/api';
import type { SysfsFolder } from './sysfs.ts';

const KB_PER_MB = 1024;
const KB_PER_GB = 1024 * KB_PER_MB;

export interface NumaNode {
  readonly number: number;
  /** Holds only the classes whose amount is above 0. */
  readonly amounts: Resources;
}

/** Returns the NUMA nodes that have CPUs or memory. A machine without NUMA information counts as one node. */
export async function discoverNumaNodes(sysfs: SysfsFolder): Promise<NumaNode[]> {
  const online = new Set(parseCpuList(await sysfs.text('devices/system/cpu/online')));
  const folders = await sysfs.folder('devices/system/node').numbered(/^node(\d+)$/);
  const nodes = await Promise.all(
    folders.map(async ({ number, folder }) => nodeOf(number, await readAmounts(folder, online))),
  );
  const populated = nodes.filter(({ amounts }) => Object.keys(amounts).length > 0);
  if (populated.length > 0) return populated;
  const memory = await splitMemory(totalmem() / 1024, sysfs.folder('kernel/mm/hugepages'));
  return [nodeOf(0, { VCPU: cpus().length, ...memory })];
}

async function readAmounts(node: SysfsFolder, online: ReadonlySet<number>): Promise<Resources> {
  const listed = parseCpuList(await node.text('cpulist'));
  const totalKb = Number(/MemTotal:\s*(\d+) kB/.exec(await node.text('meminfo'))?.[1] ?? 0);
  return {
    VCPU: listed.filter((cpu) => online.size === 0 || online.has(cpu)).length,
    ...(await splitMemory(totalKb, node.folder('hugepages'))),
  };
}

function nodeOf(number: number, amounts: Resources): NumaNode {
  return { number, amounts: Object.fromEntries(Object.entries(amounts).filter(([, amount]) => amount > 0)) };
}

/** Expands `0-2,8` to 0, 1, 2 and 8. */
function parseCpuList(text: string): number[] {
  return [...text.matchAll(/(\d+)(?:-(\d+))?/g)].flatMap(([, first, last = first]) =>
    Array.from({ length: Number(last) - Number(first) + 1 }, (_, step) => Number(first) + step),
  );
}

/** Splits memory into one resource class for each huge page size, counted in pages, and the remaining MEMORY_MB. */
async function splitMemory(totalKb: number, hugePages: SysfsFolder): Promise<Resources> {
  const amounts: Record<string, number> = {};
  let ordinaryKb = totalKb;
  for (const { number: sizeKb, folder } of await hugePages.numbered(/^hugepages-(\d+)kB$/)) {
    // Surplus pages are borrowed from ordinary memory, and return to it when they are freed.
    const pages = Number(await folder.text('nr_hugepages')) - Number(await folder.text('surplus_hugepages'));
    amounts[hugePageClass(sizeKb)] = pages;
    ordinaryKb -= pages * sizeKb;
  }
  return { MEMORY_MB: Math.floor(ordinaryKb / KB_PER_MB), ...amounts };
}

function hugePageClass(sizeKb: number): string {
  if (sizeKb % KB_PER_GB === 0) return `HUGEPAGES_${sizeKb / KB_PER_GB}G`;
  return sizeKb % KB_PER_MB === 0 ? `HUGEPAGES_${sizeKb / KB_PER_MB}M` : `HUGEPAGES_${sizeKb}K`;
}
