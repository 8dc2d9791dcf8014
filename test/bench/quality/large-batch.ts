import { join } from 'node:path';
import { z } from 'zod';
import { Dice } from '../../peers/dice.ts';
import { readRows, wholeNumber } from '../csv.ts';
import { place } from './place.ts';
import { hostsUsed, percent, sum } from './recount.ts';
import type { Amounts, Figure, Task, Work } from './work.ts';

const SEEDS = [1, 2, 3, 4, 5];
const TASKS = 4000;
const HOSTS = 5000;
const LEAST_SAVING = 0.08;
const SETTINGS = { solver: 'milp', strategy: 'pack', solverBudgetMs: 1000 } as const;

const shared = { cpu_milli: wholeNumber, memory_mib: wholeNumber };
const nodeRow = z.object({ ...shared, gpu: wholeNumber }).transform((row) => amountsOf(row, row.gpu));
const taskRow = z.object({ ...shared, num_gpu: wholeNumber }).transform((row) => amountsOf(row, row.num_gpu));

/** Alibaba's tasks, with a part of a GPU counted as a whole one, on flat hosts; both drawn with replacement. */
export async function runLargeBatch(dataDirectory: string): Promise<Figure> {
  const folder = join(dataDirectory, 'alibaba-openb');
  const nodes = await readRows(join(folder, 'openb_node_list_all_node.csv'), nodeRow);
  const tasks = await readRows(join(folder, 'openb_pod_list_default.csv'), taskRow);
  const savings: number[] = [];
  const details: string[] = [];
  for (const seed of SEEDS) {
    const dice = new Dice(seed);
    const work: Work = {
      machines: dice.times(HOSTS, HOSTS, (index) => ({ name: `node-${index}`, capacity: dice.pick(nodes) })),
      tasks: dice.times(TASKS, TASKS, (index) => ({ name: `task-${index}`, resources: dice.pick(tasks) })),
    };
    const { hosts, elapsedMs } = await place(work, SETTINGS);
    const used = hostsUsed(work, hosts);
    const [asDrawn, largestFirst] = [false, true].map((sorts) =>
      hostsUsed(work, firstFitDecreasing(work, sorts)),
    );
    savings.push(1 - used / Math.min(asDrawn ?? 0, largestFirst ?? 0));
    details.push(
      `seed ${seed}: ${used} hosts, ${elapsedMs.toFixed(0)} ms; first-fit-decreasing ${asDrawn} with the hosts as drawn, ${largestFirst} with the largest first`,
    );
  }
  const mean = sum(savings) / savings.length;
  return {
    reached: `${percent(mean)} fewer hosts than first-fit-decreasing (least ${percent(Math.min(...savings))})`,
    target: `at least ${percent(LEAST_SAVING)}`,
    met: mean >= LEAST_SAVING,
    details,
  };
}

/** Size is the sum over the classes of the share of the most that any host has. */
function firstFitDecreasing({ machines, tasks }: Work, sortsHosts: boolean): Map<string, string> {
  const most: Record<string, number> = {};
  for (const [name, total] of machines.flatMap(({ capacity }) => Object.entries(capacity)))
    most[name] = Math.max(total, most[name] ?? 0);
  const sizeOf = (amounts: Amounts): number =>
    sum(Object.entries(amounts).map(([name, amount]) => amount / (most[name] ?? 1)));
  const bins = machines.map(({ name, capacity }) => ({ name, room: { ...capacity } }));
  if (sortsHosts) bins.sort((a, b) => sizeOf(b.room) - sizeOf(a.room));
  const hosts = new Map<string, string>();
  for (const task of tasks.toSorted((a: Task, b: Task) => sizeOf(b.resources) - sizeOf(a.resources))) {
    const amounts = Object.entries(task.resources);
    const bin = bins.find(({ room }) => amounts.every(([name, amount]) => amount <= (room[name] ?? 0)));
    if (!bin) continue;
    for (const [name, amount] of amounts) bin.room[name] = (bin.room[name] ?? 0) - amount;
    hosts.set(task.name, bin.name);
  }
  return hosts;
}

function amountsOf(row: { cpu_milli: number; memory_mib: number }, gpus: number): Amounts {
  const amounts = { CPU_MILLI: row.cpu_milli, MEMORY_MB: row.memory_mib, GPU: gpus };
  return Object.fromEntries(Object.entries(amounts).filter(([, amount]) => amount > 0));
}
