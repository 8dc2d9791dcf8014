// Checks answers against the trace alone. It shares no code with Berth, so that a mistake there can't hide here too.
import { isDeepStrictEqual } from 'node:util';
import type { Answer } from '../../recount.ts';
import { devicesOf, gpuCapacityOf, MILLI_PER_GPU, type Node, type Task } from './trace.ts';

interface Room {
  readonly model: string;
  cpu: number;
  memory: number;
  readonly devices: Map<string, number>;
}

/** What is left of every host and device. It throws on a placement that doesn't fit, and on a needless refusal. */
export class Tally {
  readonly #rooms = new Map<string, Room>();
  readonly #capacity: number;
  #allocated = 0;

  constructor(nodes: readonly Node[]) {
    this.#capacity = gpuCapacityOf(nodes);
    for (const node of nodes) {
      const devices = new Map(devicesOf(node).map((device) => [device, MILLI_PER_GPU]));
      this.#rooms.set(node.sn, { model: node.model, cpu: node.cpu_milli, memory: node.memory_mib, devices });
    }
  }

  get allocatedPercent(): number {
    return (100 * this.#allocated) / this.#capacity;
  }

  count(task: Task, answer: Answer): void {
    const isRight =
      answer.status === 'placed'
        ? this.#take(task, answer)
        : answer.status === 'refused' && ![...this.#rooms.values()].some((room) => fits(task, room));
    if (!isRight) throw new Error(`a wrong answer to ${JSON.stringify(task)}: ${JSON.stringify(answer)}`);
  }

  #take(task: Task, { placements = [] }: Answer): boolean {
    const [placement, ...more] = placements;
    const room = placement && this.#rooms.get(placement.host);
    if (!room || more.length > 0 || !fits(task, room)) return false;
    const devices = devicesFor(task, room).filter((device) => device in placement.allocations);
    const ofHost = Object.entries({ CPU_MILLI: task.cpu_milli, MEMORY_MB: task.memory_mib });
    const due = Object.fromEntries([
      [placement.host, Object.fromEntries(ofHost.filter(([, amount]) => amount > 0))],
      ...devices.map((device) => [device, { GPU_MILLI: task.gpu_milli }]),
    ]);
    if (devices.length !== task.num_gpu || !isDeepStrictEqual(placement.allocations, due)) return false;
    room.cpu -= task.cpu_milli;
    room.memory -= task.memory_mib;
    for (const device of devices) room.devices.set(device, (room.devices.get(device) ?? 0) - task.gpu_milli);
    this.#allocated += task.num_gpu * task.gpu_milli;
    return true;
  }
}

function fits(task: Task, room: Room): boolean {
  return (
    task.cpu_milli <= room.cpu &&
    task.memory_mib <= room.memory &&
    (task.gpu_spec.length === 0 || task.gpu_spec.includes(room.model)) &&
    devicesFor(task, room).length >= task.num_gpu
  );
}

function devicesFor(task: Task, { devices }: Room): string[] {
  const roomy: string[] = [];
  for (const [device, left] of devices) if (left >= task.gpu_milli) roomy.push(device);
  return roomy;
}
