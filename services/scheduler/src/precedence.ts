import { priorityOf, type Request } from '@berth/contracts';
import { type Fleet, numbersOf } from '@berth/fleet';
import type { Matter } from './matter.ts';

/** For a request that takes no room and may free some. It can only help the others, so it goes before them all. */
export const FREEING = Number.MAX_VALUE;

/** What frees room, then a sitting, then the rest; each by precedence and arrival. A plan's places are taken first. */
export function byTurn(a: Matter, b: Matter): number {
  return (
    standingOf(b) - standingOf(a) ||
    b.precedence - a.precedence ||
    Number(!a.planned) - Number(!b.planned) ||
    a.arrival - b.arrival
  );
}

function standingOf({ precedence, sitting }: Matter): number {
  return precedence === FREEING ? 2 : Number(sitting !== undefined);
}

/** Of the requests that are pending together, those with the higher precedence are decided first. */
export function precedenceOf(request: Request, fleet: Fleet): number {
  if (request.type === 'boot') return priorityOf(request);
  // A batch must be open before any of its boots can be settled.
  if (request.type === 'batch') return FREEING;
  if (request.type === 'rebalance') return 0;
  const workload = fleet.workload(request.workload);
  if (!workload || request.type === 'release') return FREEING;
  const { definition } = workload.entity;
  if (request.type === 'update')
    return (request.count ?? 0) > numbersOf(workload).length
      ? (request.priority ?? priorityOf(definition))
      : FREEING;
  const shrinks =
    request.type === 'resize' &&
    Object.entries(request.resources).every(
      ([name, amount]) => amount <= (definition.resources?.[name] ?? 0),
    );
  return shrinks ? FREEING : priorityOf(definition);
}
