import { mkdir, rmdir, writeFile } from 'node:fs/promises';
import type { Resources } from '@berth/api';
import { readText } from '@berth/compute-reporter';
import { z } from 'zod';

const CPU_PERIOD_US = 100_000;
const BYTES_PER_MB = 2 ** 20;
const SUPERVISORS = 'supervisors';

/** A cgroup's folder for each controller. In version 2 they are the same. */
export const cgroupSchema = z.object({ version: z.literal([1, 2]), cpu: z.string(), memory: z.string() });
export type Cgroup = z.output<typeof cgroupSchema>;

/**
 * Prepares the cgroup under which each job gets its own, and rejects if this user can't have one. In version 2 a cgroup
 * with processes can't limit its children, so that is a new one at the top, where a restart of the agent's unit doesn't
 * reach it either. In version 1 it is the agent's own.
 */
export async function prepareParent(root = '/sys/fs/cgroup'): Promise<Cgroup> {
  const isVersion2 = (await readText(`${root}/cgroup.controllers`)) !== '';
  const own = await readText('/proc/self/cgroup');
  const ownFolder = (controller: string): string =>
    `${root}/${controller}${new RegExp(`[:,]${controller}(?:,.*?)?:(.*)`).exec(own)?.[1] ?? ''}`.replace(/\/$/, '');
  const parent: Cgroup = isVersion2
    ? { version: 2, cpu: `${root}/berth`, memory: `${root}/berth` }
    : { version: 1, cpu: ownFolder('cpu'), memory: ownFolder('memory') };
  if (isVersion2) {
    await mkdir(`${parent.cpu}/${SUPERVISORS}`, { recursive: true });
    for (const folder of [root, parent.cpu]) await write(folder, 'cgroup.subtree_control', '+cpu +memory');
  }
  const trial = childOf(parent, `berth-trial-${process.pid}`);
  await createCgroup(trial, { VCPU: 1, MEMORY_MB: 1 }).finally(() => removeCgroup(trial));
  return parent;
}

export function childOf({ version, cpu, memory }: Cgroup, name: string): Cgroup {
  return { version, cpu: `${cpu}/${name}`, memory: `${memory}/${name}` };
}

/**
 * Takes a supervisor out of the agent's unit, where systemd would count it, and log it as a leftover at each restart.
 */
export async function moveSupervisor({ version, cpu }: Cgroup, pid: number): Promise<void> {
  if (version === 2) await write(`${cpu}/${SUPERVISORS}`, 'cgroup.procs', pid);
}

/** A process joins by writing 0 to these. */
export function joinFilesOf({ version, cpu, memory }: Cgroup): [string, string] {
  return version === 2 ? [`${cpu}/cgroup.procs`, '/dev/null'] : [`${cpu}/tasks`, `${memory}/tasks`];
}

export async function createCgroup(cgroup: Cgroup, amounts: Resources): Promise<void> {
  for (const folder of new Set([cgroup.cpu, cgroup.memory])) await mkdir(folder);
  // Swap would let it use more than its memory. A kernel without swap has no such file.
  await write(cgroup.memory, cgroup.version === 2 ? 'memory.swap.max' : 'memory.swappiness', 0).catch(ignoreMissing);
  await setLimits(cgroup, amounts);
}

/** A class that is not allocated is not limited. Resolves to false if it uses more memory than it is to have. */
export async function setLimits({ version, cpu, memory }: Cgroup, { VCPU, MEMORY_MB }: Resources): Promise<boolean> {
  const [quota, bytes] = [VCPU && VCPU * CPU_PERIOD_US, MEMORY_MB && MEMORY_MB * BYTES_PER_MB];
  const anonymous = /^(?:anon|rss) (\d+)/m.exec(await readText(`${memory}/memory.stat`))?.[1];
  if (bytes && Number(anonymous) > bytes) return false;
  if (version === 2) {
    await write(cpu, 'cpu.max', `${quota || 'max'} ${CPU_PERIOD_US}`);
    await write(memory, 'memory.max', bytes || 'max');
  } else {
    await write(cpu, 'cpu.cfs_quota_us', quota || -1);
    await write(memory, 'memory.limit_in_bytes', bytes || -1);
  }
  return true;
}

export async function processesIn({ memory }: Cgroup): Promise<number[]> {
  return (await readText(`${memory}/cgroup.procs`)).split('\n').filter(Boolean).map(Number);
}

export async function ranOutOfMemory({ version, memory }: Cgroup): Promise<boolean> {
  return /^oom_kill [1-9]/m.test(await readText(`${memory}/${version === 2 ? 'memory.events' : 'memory.oom_control'}`));
}

export async function removeCgroup({ cpu, memory }: Cgroup): Promise<void> {
  for (const folder of new Set([cpu, memory])) await rmdir(folder).catch(ignoreMissing);
}

/** It creates no file, so that a folder which is no cgroup gives an error. */
function write(folder: string, file: string, value: string | number): Promise<void> {
  return writeFile(`${folder}/${file}`, String(value), { flag: 'r+' });
}

function ignoreMissing(error: NodeJS.ErrnoException): void {
  if (error.code !== 'ENOENT') throw error;
}
