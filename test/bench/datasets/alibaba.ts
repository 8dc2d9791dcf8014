// Alibaba's GPU cluster trace, as published with the FGD paper, and the paper's method of sampling a run from it.
import { join } from 'node:path';
import { z } from 'zod';
import { seededRandom } from '../../../packages/simulator/src/virtual-cluster.ts';
import { readRows, wholeNumber } from './csv.ts';

export const MILLI_PER_GPU = 1000;
/** Tasks arrive until their total demand is this multiple of the GPU capacity. */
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

/** The shuffled tasks, followed by random repeats until `DEMAND` is reached. */
export function arrivalsOf(tasks: readonly Task[], nodes: readonly Node[], seed: number): Task[] {
  const random = seededRandom(seed);
  const arrivals = tasks
    .map((task) => ({ task, order: random() }))
    .sort((a, b) => a.order - b.order)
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

export function nodeInventoryOf(node: Node): unknown {
  return {
    type: 'provider.inventory',
    provider: node.sn,
    inventory: { CPU_MILLI: node.cpu_milli, MEMORY_MB: node.memory_mib },
    children: devicesOf(node).map((provider) => ({
      provider,
      inventory: { GPU_MILLI: MILLI_PER_GPU },
      capabilities: [capabilityOf(node.model)],
    })),
  };
}

export function taskBootOf(task: Task, workload: string): unknown {
  const gpus = {
    resources: { GPU_MILLI: task.gpu_milli },
    count: task.num_gpu,
    capabilities: task.gpu_spec.length > 0 ? { anyOf: [task.gpu_spec.map(capabilityOf)] } : undefined,
  };
  return {
    type: 'boot',
    workload,
    resources: { CPU_MILLI: task.cpu_milli, MEMORY_MB: task.memory_mib },
    parts: task.num_gpu > 0 ? [gpus] : undefined,
  };
}

function capabilityOf(model: string): string {
  return `gpu:model:${model}`;
}
