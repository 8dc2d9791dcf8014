// Checks results against the trace alone. It shares no code with Berth, so a bug there can't also hide here.
import { isDeepStrictEqual } from 'node:util';
import { devicesOf, gpuCapacityOf, MILLI_PER_GPU, type Node, type Task } from './alibaba.ts';
import type { Answer } from './huawei-check.ts';

interface FreeCapacity {
  readonly model: string;
  cpu: number;
  memory: number;
  readonly devices: Map<string, number>;
}

/** Tracks the free capacity of hosts and devices. Throws on an infeasible placement or an unnecessary refusal. */
export class UsageTracker {
  readonly #free = new Map<string, FreeCapacity>();
  readonly #capacity: number;
  #allocated = 0;

  constructor(nodes: readonly Node[]) {
    this.#capacity = gpuCapacityOf(nodes);
    for (const node of nodes) {
      const devices = new Map(devicesOf(node).map((device) => [device, MILLI_PER_GPU]));
      this.#free.set(node.sn, { model: node.model, cpu: node.cpu_milli, memory: node.memory_mib, devices });
    }
  }

  get allocatedPercent(): number {
    return (100 * this.#allocated) / this.#capacity;
  }

  check(task: Task, answer: Answer): void {
    const isRight =
      answer.status === 'placed'
        ? this.#take(task, answer)
        : answer.status === 'refused' && ![...this.#free.values()].some((free) => fits(task, free));
    if (!isRight) throw new Error(`a wrong answer to ${JSON.stringify(task)}: ${JSON.stringify(answer)}`);
  }

  #take(task: Task, { placements = [] }: Answer): boolean {
    const [placement, ...more] = placements;
    const free = placement && this.#free.get(placement.host);
    if (!free || more.length > 0 || !fits(task, free)) return false;
    const devices = devicesFor(task, free).filter((device) => device in placement.allocations);
    const ofHost = Object.entries({ CPU_MILLI: task.cpu_milli, MEMORY_MB: task.memory_mib });
    const expected = Object.fromEntries([
      [placement.host, Object.fromEntries(ofHost.filter(([, amount]) => amount > 0))],
      ...devices.map((device) => [device, { GPU_MILLI: task.gpu_milli }]),
    ]);
    if (devices.length !== task.num_gpu || !isDeepStrictEqual(placement.allocations, expected)) return false;
    free.cpu -= task.cpu_milli;
    free.memory -= task.memory_mib;
    for (const device of devices) free.devices.set(device, (free.devices.get(device) ?? 0) - task.gpu_milli);
    this.#allocated += task.num_gpu * task.gpu_milli;
    return true;
  }
}

function fits(task: Task, free: FreeCapacity): boolean {
  return (
    task.cpu_milli <= free.cpu &&
    task.memory_mib <= free.memory &&
    (task.gpu_spec.length === 0 || task.gpu_spec.includes(free.model)) &&
    devicesFor(task, free).length >= task.num_gpu
  );
}

function devicesFor(task: Task, { devices }: FreeCapacity): string[] {
  const fitting: string[] = [];
  for (const [device, left] of devices) if (left >= task.gpu_milli) fitting.push(device);
  return fitting;
}
