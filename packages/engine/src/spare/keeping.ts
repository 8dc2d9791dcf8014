// Searches for an arrangement that leaves the spare room whole.
import type { Reason } from '@berth/api';
import {
  type Arrangement,
  arrangementOf,
  assumeArrangement,
  type Fleet,
  stayChangesOf,
  type Task,
  TentativeChanges,
  withPlacements,
} from '@berth/state';
import type { Arrange } from '../arrangement/placer.ts';
import { SpareRoom } from './spare-room.ts';

/** Hosts, or whole domains, that are tried in turn. Each after the first costs this much of the `SlotSearch`'s credit. */
const ATTEMPTS = { max: 64, credit: 40 };

/** It has neither field if the tasks don't fit at all. */
interface Outcome {
  readonly found?: Arrangement;
  readonly reason?: Reason;
}

/** `best` is what `arrange` finds without regard to spare room. */
export function keepingSpareRoom(
  tasks: readonly Task[],
  best: Arrangement | undefined,
  arrange: Arrange,
  fleet: Fleet,
): Outcome {
  const outcome = avoidingShortfalls(tasks, best, arrange, fleet);
  const [task] = tasks as [Task];
  const isDivisible = tasks.length === 1 && task.instances.length > 1 && task.needs.startAt === undefined;
  const found = outcome.reason && isDivisible ? oneByOne(task, arrange, fleet) : undefined;
  return found ? { found } : outcome;
}

/** Tries again and again, each time without the hosts that have broken the spare room. */
function avoidingShortfalls(
  tasks: readonly Task[],
  first: Arrangement | undefined,
  arrange: Arrange,
  fleet: Fleet,
): Outcome {
  const excluded: string[] = [];
  let reason: Reason | undefined;
  for (let [found, attempt] = [first, 1]; found; attempt++) {
    const room = SpareRoom.of(fleet);
    const shortfall = room.shortfallAfter(stayChangesOf(found.tasks, fleet));
    if (!shortfall) return { found };
    reason ??= shortfall.reason;
    if (attempt === ATTEMPTS.max || !room.planner?.search.spend(ATTEMPTS.credit, true)) break;
    excluded.push(...shortfall.avoid);
    const without = (task: Task): Task => ({
      ...task,
      needs: { ...task.needs, excludedHosts: [...(task.needs.excludedHosts ?? []), ...excluded] },
    });
    found = arrange(tasks.map(without));
  }
  return { reason };
}

/** Excluding a host is too coarse if it can take some of a task's instances, and this places each by itself. */
function oneByOne(task: Task, arrange: Arrange, fleet: Fleet): Arrangement | undefined {
  const steps: Arrangement[] = [];
  const isPlaced = TentativeChanges.whatIf(fleet, (tentative) =>
    task.instances.every((instance) => {
      const one = [{ needs: task.needs, instances: [instance] }];
      SpareRoom.of(fleet).update();
      const { found } = avoidingShortfalls(one, arrange(one), arrange, fleet);
      if (found) assumeArrangement(found, tentative);
      return found && steps.push(found);
    }),
  );
  const placements = steps.flatMap(({ tasks }) => tasks[0]?.placements ?? []);
  const victims = steps.flatMap((step) => step.victims);
  return isPlaced ? arrangementOf([withPlacements(task, placements)], victims, fleet) : undefined;
}
