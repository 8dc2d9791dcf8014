import { type InstanceEntity, type Reason, type RequestOf, suggestion } from '@berth/contracts';
import type { Fleet, Workload } from '../fleet.ts';
import { byNumber } from '../occupants.ts';
import { numbersOf } from './update.ts';

/** The instances that a move is about, in order. Those that are already where it sends them are left out. */
export function moversFor(
  { instance, to }: RequestOf<'move'>,
  workload: Workload,
  fleet: Fleet,
): { readonly movers: InstanceEntity[] } | { readonly reason: Reason } {
  const name = workload.entity.workload;
  if (to !== undefined && !fleet.hosts.has(to)) {
    const message = `to: no host is named ${to}${suggestion(to, fleet.hosts.keys())}`;
    return { reason: { code: 'unknown-provider', message } };
  }
  if (instance !== undefined && !numbersOf(workload).includes(instance))
    return { reason: { code: 'unknown-workload', message: `workload ${name} has no instance ${instance}` } };
  const named = [...workload.instances.values()].filter(
    (each) => each.instance === (instance ?? each.instance),
  );
  if (named.length === 0) {
    const subject = instance === undefined ? `workload ${name}` : `instance ${instance} of ${name}`;
    return { reason: { code: 'conflict', message: `${subject} is waiting, and has no host to move from` } };
  }
  const reason = stillMoving(named);
  return reason ? { reason } : { movers: named.filter(({ host }) => host !== to).sort(byNumber) };
}

/** An instance has one move at a time. */
export function stillMoving(instances: readonly InstanceEntity[]): Reason | undefined {
  const busy = instances.find(({ move }) => move);
  if (!busy) return undefined;
  const message = `instance ${busy.instance} of ${busy.workload} is still moving to ${busy.move?.host}`;
  return { code: 'conflict', message };
}
