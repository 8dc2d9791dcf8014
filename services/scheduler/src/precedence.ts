import { priorityOf, type Request } from '@berth/contracts';
import { type Fleet, numbersOf } from '@berth/fleet';

/** For a request that takes no room and may free some. It can only help the others, so it goes before them all. */
export const FREEING = Number.MAX_VALUE;

/** Of the requests that are pending together, those with the higher precedence are decided first. */
export function precedenceOf(request: Request, fleet: Fleet): number {
  if (request.type === 'boot') return priorityOf(request);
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
