import { join } from 'node:path';
import { z } from 'zod';
import { Rng } from '../../harness/rng.ts';
import { readRows, wholeNumber } from '../datasets/csv.ts';
import {
  type Amounts,
  type BatchDataset,
  hostsUsed,
  percent,
  type ReportRow,
  sum,
  type Task,
} from './batch-dataset.ts';
import { placeBatch } from './place-batch.ts';

const SEEDS = [1, 2, 3, 4, 5];
const TASKS = 4000;
const HOSTS = 5000;
const MIN_SAVING = 0.08;
const SETTINGS = { solver: 'milp', strategy: 'pack', solverBudgetMs: 1000 } as const;

const shared = { cpu_milli: wholeNumber, memory_mib: wholeNumber };
const nodeRow = z.object({ ...shared, gpu: wholeNumber }).transform((row) => amountsOf(row, row.gpu));
const taskRow = z.object({ ...shared, num_gpu: wholeNumber }).transform((row) => amountsOf(row, row.num_gpu));

/** Samples Alibaba's tasks and hosts with replacement. Hosts are flat, and a fractional GPU counts as a whole one. */
export async function runLargeBatch(dataDirectory: string): Promise<ReportRow> {
  const folder = join(dataDirectory, 'alibaba-openb');
  const nodes = await readRows(join(folder, 'openb_node_list_all_node.csv'), nodeRow);
  const tasks = await readRows(join(folder, 'openb_pod_list_default.csv'), taskRow);
  const savings: number[] = [];
  const details: string[] = [];
  for (const seed of SEEDS) {
    const random = new Rng(seed);
    const dataset: BatchDataset = {
      machines: random.times(HOSTS, HOSTS, (index) => ({
        name: `node-${index}`,
        capacity: random.pick(nodes),
      })),
      tasks: random.times(TASKS, TASKS, (index) => ({
        name: `task-${index}`,
        resources: random.pick(tasks),
      })),
    };
    const { hosts, elapsedMs } = await placeBatch(dataset, SETTINGS);
    const used = hostsUsed(dataset, hosts);
    const [asSampled, largestFirst] = [false, true].map((sorts) =>
      hostsUsed(dataset, firstFitDecreasing(dataset, sorts)),
    );
    savings.push(1 - used / Math.min(asSampled ?? 0, largestFirst ?? 0));
    details.push(
      `seed ${seed}: ${used} hosts, ${elapsedMs.toFixed(0)} ms; first-fit-decreasing ${asSampled} with the hosts as drawn, ${largestFirst} with the largest first`,
    );
  }
  const mean = sum(savings) / savings.length;
  return {
    reached: `${percent(mean)} fewer hosts than first-fit-decreasing (least ${percent(Math.min(...savings))})`,
    target: `at least ${percent(MIN_SAVING)}`,
    met: mean >= MIN_SAVING,
    details,
  };
}

/** An item's size is the sum of its amounts, each as a fraction of the largest host capacity for that class. */
function firstFitDecreasing({ machines, tasks }: BatchDataset, sortsHosts: boolean): Map<string, string> {
  const max: Record<string, number> = {};
  for (const [name, total] of machines.flatMap(({ capacity }) => Object.entries(capacity)))
    max[name] = Math.max(total, max[name] ?? 0);
  const sizeOf = (amounts: Amounts): number =>
    sum(Object.entries(amounts).map(([name, amount]) => amount / (max[name] ?? 1)));
  const bins = machines.map(({ name, capacity }) => ({ name, free: { ...capacity } }));
  if (sortsHosts) bins.sort((a, b) => sizeOf(b.free) - sizeOf(a.free));
  const hosts = new Map<string, string>();
  for (const task of tasks.toSorted((a: Task, b: Task) => sizeOf(b.resources) - sizeOf(a.resources))) {
    const amounts = Object.entries(task.resources);
    const bin = bins.find(({ free }) => amounts.every(([name, amount]) => amount <= (free[name] ?? 0)));
    if (!bin) continue;
    for (const [name, amount] of amounts) bin.free[name] = (bin.free[name] ?? 0) - amount;
    hosts.set(task.name, bin.name);
  }
  return hosts;
}

function amountsOf(row: { cpu_milli: number; memory_mib: number }, gpus: number): Amounts {
  const amounts = { CPU_MILLI: row.cpu_milli, MEMORY_MB: row.memory_mib, GPU: gpus };
  return Object.fromEntries(Object.entries(amounts).filter(([, amount]) => amount > 0));
}
