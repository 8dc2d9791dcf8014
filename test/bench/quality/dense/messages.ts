import { devicesOf, MILLI_PER_GPU, type Node, type Task } from './trace.ts';

export function inventoryOf(node: Node): unknown {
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

export function bootOf(task: Task, workload: string): unknown {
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
