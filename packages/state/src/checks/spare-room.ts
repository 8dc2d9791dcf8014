// Which requests must leave the policy's spare room whole. Schedulers ask before they claim, and placement-state again.
import type { Reason } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import type { Workload } from '../fleet/workload.ts';
import { hasSpareRoom, staysOf } from '../model/stays.ts';
import { stayChangesOf } from './arrangement.ts';
import type { ResizePlan } from './resize.ts';
import { moverOf, type PlacedTask, type Task } from './tasks.ts';
import type { UpdatePlan } from './update.ts';

/** A restart, a drain and a move off a host that is out of service are what the room is for. */
export function mustKeepSpareRoom(tasks: readonly Task[], fleet: Fleet): boolean {
  if (!fleet.policy.spare) return false;
  return tasks.some((task) => {
    const { definition, rank } = task.needs;
    const source = moverOf(task)?.host;
    const isForced = rank.usesSpareRoom || (source !== undefined && fleet.provider(source)?.unavailableReason);
    return hasSpareRoom(definition, fleet.policy) && !isForced;
  });
}

export function checkSpareRoom(tasks: readonly PlacedTask[], fleet: Fleet): Reason | undefined {
  return mustKeepSpareRoom(tasks, fleet) ? fleet.spareRoom?.check(stayChangesOf(tasks, fleet)) : undefined;
}

/** Spare room is needed for the new instances and, once they are no longer preemptible, for the others. */
export function checkSpareRoomOfUpdate(
  { definition, toAdd, joinsWait }: UpdatePlan,
  workload: Workload,
  tasks: readonly PlacedTask[],
  fleet: Fleet,
): Reason | undefined {
  if (!hasSpareRoom(definition, fleet.policy)) return undefined;
  const isNew = !hasSpareRoom(workload.entity.definition, fleet.policy);
  const stays = [...workload.instances.values(), ...workload.waits.values()].flatMap((each) =>
    staysOf(each, definition),
  );
  if ((isNew || (joinsWait && toAdd.length > 0)) && stays.some(({ host }) => host === undefined))
    return {
      code: 'no-capacity',
      message: "spare room can't be kept for it while some of its instances wait to restart",
    };
  return fleet.spareRoom?.check({
    removed: [],
    added: [...(isNew ? stays : []), ...stayChangesOf(tasks, fleet).added],
  });
}

export function checkSpareRoomOfResize(
  { definition, resizedInPlace, waits }: ResizePlan,
  workload: Workload,
  moves: readonly PlacedTask[],
  fleet: Fleet,
): Reason | undefined {
  if (!hasSpareRoom(definition, fleet.policy)) return undefined;
  const before = [
    ...resizedInPlace.flatMap(({ instance }) => workload.instances.get(instance) ?? []),
    ...workload.waits.values(),
  ];
  const { removed, added } = stayChangesOf(moves, fleet);
  return fleet.spareRoom?.check({
    removed: [...removed, ...before.flatMap((each) => staysOf(each, workload.entity.definition))],
    added: [...added, ...[...resizedInPlace, ...waits].flatMap((each) => staysOf(each, definition))],
  });
}
