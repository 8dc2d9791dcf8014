import { cpus, totalmem } from 'node:os';
import type { Resources } from '@berth/contracts';
import { splitMemory } from './memory.ts';
import type { SysfsFolder } from './sysfs.ts';

export interface NumaNode {
  readonly number: number;
  /** Only the classes that it has some of. */
  readonly amounts: Resources;
}

/** The nodes that have CPUs or memory. A machine that shows none is one node. */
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

/** `0-2,8` gives 0, 1, 2 and 8. */
function parseCpuList(text: string): number[] {
  return [...text.matchAll(/(\d+)(?:-(\d+))?/g)].flatMap(([, first, last = first]) =>
    Array.from({ length: Number(last) - Number(first) + 1 }, (_, step) => Number(first) + step),
  );
}
