// Forecasts when waits will start, by playing the queue forward on the fleet as durations end.
import { type Clock, Heap, type HeapItem, type Steps } from '@berth/base';
import { type Engine, unlessPluginFails } from '@berth/engine';
import {
  type Arrangement,
  assumeArrangement,
  checkAdmissionOfTask,
  equivalenceKeyOf,
  type Fleet,
  TentativeChanges,
  taskOf,
  type WaitEntity,
  type Workload,
} from '@berth/state';

/** The forecast covers this many waits from the head of the queue, and makes this many attempts to place them. */
export const MAX_FORECAST_WAITS = 200;
const MAX_ATTEMPTS = 4000;

interface End extends HeapItem {
  readonly time: number;
  readonly free: () => void;
}

/**
 * It assumes that all work takes its whole duration, and that nothing arrives or is evicted. A wait that can start
 * only once work without a duration has left gets no time. `waits` are in queue order.
 */
export function* expectedStartsOf(
  waits: readonly WaitEntity[],
  fleet: Fleet,
  engine: Engine,
  clock: Clock,
): Steps<Map<WaitEntity, number>> {
  const starts = new Map<WaitEntity, number>();
  const left = new Set(waits.filter(({ startAt }) => startAt === undefined));
  if (left.size === 0) return starts;
  const tentative = new TentativeChanges(fleet);
  const now = fleet.time;
  const ends = new Heap<End>((a, b) => a.time < b.time);
  try {
    for (const [key, time] of fleet.endTimes) {
      const free = (): void => {
        const { instances, waits: own } = fleet.workload(key) as Workload;
        tentative.remove([...instances.values(), ...own.values()]);
      };
      yield ends.put({ time, free, heapIndex: -1 });
    }
    for (let attempts = 0; ends.first && left.size > 0 && attempts < MAX_ATTEMPTS; ) {
      fleet.time = Math.max(now, ends.first.time);
      for (let end = ends.first as End | undefined; end && end.time <= fleet.time; end = ends.first) {
        ends.remove(end);
        end.free();
      }
      const failed = new Set<string>();
      for (const wait of left) {
        const task = taskOf(wait, fleet);
        const key = equivalenceKeyOf(task.needs, task.instances.length);
        if (failed.has(key) && !wait.reservation) continue;
        attempts += 1;
        const place = (): Arrangement | undefined =>
          fleet.isCounted(wait) && !checkAdmissionOfTask(task, fleet) ? engine.place(task, false) : undefined;
        const found = yield* engine.inSteps(clock, () => unlessPluginFails(place));
        failed.add(key);
        yield;
        if (!found) continue;
        failed.delete(key);
        left.delete(wait);
        starts.set(wait, fleet.time);
        tentative.unreserve(wait);
        const running = tentative.nested();
        assumeArrangement(found, running);
        if (task.needs.endsAt !== undefined)
          ends.put({ time: task.needs.endsAt, free: () => running.undo(), heapIndex: -1 });
      }
    }
    return starts;
  } finally {
    tentative.undo();
    fleet.time = now;
  }
}
