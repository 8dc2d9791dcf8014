// Alibaba's GPU cluster trace, as published with the FGD paper, and the paper's way to make a run from it.
import { join } from 'node:path';
import { z } from 'zod';
import { seededRandom } from '../../../../packages/simulator/src/seeded-random.ts';
import { readRows, wholeNumber } from '../../csv.ts';

export const MILLI_PER_GPU = 1000;
/** Tasks are offered until they ask for this much of the GPU capacity. */
const DEMAND = 1.3;

const nodeRow = z.object({
  sn: z.string(),
  cpu_milli: wholeNumber,
  memory_mib: wholeNumber,
  gpu: wholeNumber,
  model: z.string(),
});
export type Node = z.output<typeof nodeRow>;

const taskRow = z.object({
  cpu_milli: wholeNumber,
  memory_mib: wholeNumber,
  num_gpu: wholeNumber,
  gpu_milli: wholeNumber,
  gpu_spec: z.string().transform((models) => models.split('|').filter(Boolean)),
});
export type Task = z.output<typeof taskRow>;

export function readNodes(folder: string): Promise<Node[]> {
  return readRows(join(folder, 'openb_node_list_gpu_node.csv'), nodeRow);
}

export function readTasks(folder: string, list: string): Promise<Task[]> {
  return readRows(join(folder, `openb_pod_list_${list}.csv`), taskRow);
}

export function gpuCapacityOf(nodes: readonly Node[]): number {
  return nodes.reduce((sum, { gpu }) => sum + gpu * MILLI_PER_GPU, 0);
}

export function devicesOf({ sn, gpu }: Node): string[] {
  return Array.from({ length: gpu }, (_, index) => `${sn}/gpu${index}`);
}

/** The tasks shuffled, and then more of them drawn at random. */
export function arrivalsOf(tasks: readonly Task[], nodes: readonly Node[], seed: number): Task[] {
  const random = seededRandom(seed);
  const arrivals = tasks
    .map((task) => ({ task, place: random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ task }) => task);
  let demand = arrivals.reduce((sum, task) => sum + task.num_gpu * task.gpu_milli, 0);
  if (demand === 0) throw new Error('no task asks for a GPU');
  for (const target = DEMAND * gpuCapacityOf(nodes); demand < target; ) {
    const task = tasks[Math.floor(random() * tasks.length)] as Task;
    arrivals.push(task);
    demand += task.num_gpu * task.gpu_milli;
  }
  return arrivals;
}
