import type { Resources } from '@berth/contracts';
import type { SysfsFolder } from './sysfs.ts';

const KB_PER_MB = 1024;
const KB_PER_GB = 1024 * KB_PER_MB;

/** Splits memory into huge pages, counted in pages of each size, and the MEMORY_MB that they leave. */
export async function splitMemory(totalKb: number, hugePages: SysfsFolder): Promise<Resources> {
  const amounts: Record<string, number> = {};
  let ordinaryKb = totalKb;
  for (const { number: sizeKb, folder } of await hugePages.numbered(/^hugepages-(\d+)kB$/)) {
    // Surplus pages are borrowed from ordinary memory, and go back to it when they are freed.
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
