import { cpus, totalmem } from 'node:os';
import type { Resources } from '@berth/api';
import { numberedFolders, readText } from './sysfs.ts';

const KB_PER_MB = 1024;
const KB_PER_GB = 1024 * KB_PER_MB;

export interface NumaNode {
  readonly number: number;
  /** Holds only the classes whose amount is above 0. */
  readonly amounts: Resources;
}

/** Returns the NUMA nodes that have CPUs or memory. A machine without NUMA information counts as one node. */
export async function discoverNumaNodes(sysfs: string): Promise<NumaNode[]> {
  const online = new Set(parseCpuList(await readText(`${sysfs}/devices/system/cpu/online`)));
  const folders = await numberedFolders(`${sysfs}/devices/system/node`, /^node(\d+)$/);
  const nodes = await Promise.all(
    folders.map(async ({ number, folder }) => nodeOf(number, await readAmounts(folder, online))),
  );
  const populated = nodes.filter(({ amounts }) => Object.keys(amounts).length > 0);
  if (populated.length > 0) return populated;
  const memory = await splitMemory(totalmem() / 1024, `${sysfs}/kernel/mm/hugepages`);
  return [nodeOf(0, { VCPU: cpus().length, ...memory })];
}

async function readAmounts(node: string, online: ReadonlySet<number>): Promise<Resources> {
  const listed = parseCpuList(await readText(`${node}/cpulist`));
  const totalKb = Number(/MemTotal:\s*(\d+) kB/.exec(await readText(`${node}/meminfo`))?.[1] ?? 0);
  const VCPU = listed.filter((cpu) => online.size === 0 || online.has(cpu)).length;
  return { VCPU, ...(await splitMemory(totalKb, `${node}/hugepages`)) };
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
async function splitMemory(totalKb: number, hugePages: string): Promise<Resources> {
  const amounts: Record<string, number> = {};
  let ordinaryKb = totalKb;
  for (const { number: sizeKb, folder } of await numberedFolders(hugePages, /^hugepages-(\d+)kB$/)) {
    const count = async (file: string): Promise<number> => Number(await readText(`${folder}/${file}`));
    // Surplus pages are borrowed from ordinary memory, and return to it when they are freed.
    const pages = (await count('nr_hugepages')) - (await count('surplus_hugepages'));
    amounts[hugePageClass(sizeKb)] = pages;
    ordinaryKb -= pages * sizeKb;
  }
  return { MEMORY_MB: Math.floor(ordinaryKb / KB_PER_MB), ...amounts };
}

function hugePageClass(sizeKb: number): string {
  if (sizeKb % KB_PER_GB === 0) return `HUGEPAGES_${sizeKb / KB_PER_GB}G`;
  return sizeKb % KB_PER_MB === 0 ? `HUGEPAGES_${sizeKb / KB_PER_MB}M` : `HUGEPAGES_${sizeKb}K`;
}
