import type { Reason, RequestOf } from '@berth/api';
import type { Fleet, Workload } from '../fleet/fleet.ts';
import type { InstanceEntity } from '../formats/entities.ts';
import { workloadNameOf } from '../formats/keys.ts';
import { byInstanceNumber } from '../model/occupants.ts';
import { checkNamedProviders } from './named-providers.ts';
import { noHandoverReason } from './relocation.ts';
import { moveTaskOf, type Task } from './tasks.ts';
import { instanceNumbersOf } from './update.ts';

/** The instances that a `move` request must move, in order. It leaves out those that are already on the target host. */
export function planMove(
  { instance, to }: RequestOf<'move'>,
  workload: Workload,
  fleet: Fleet,
): { readonly toMove: Task[] } | { readonly reason: Reason } {
  const name = workloadNameOf(workload.entity.workload);
  const unknownHost = checkNamedProviders({ to }, fleet);
  if (unknownHost) return { reason: unknownHost };
  if (instance !== undefined && !instanceNumbersOf(workload).includes(instance))
    return { reason: { code: 'unknown-workload', message: `workload ${name} has no instance ${instance}` } };
  const named = [...workload.instances.values()].filter((each) => each.instance === (instance ?? each.instance));
  if (named.length === 0) {
    const subject = instance === undefined ? `workload ${name}` : `instance ${instance} of ${name}`;
    return { reason: { code: 'conflict', message: `${subject} is waiting, and has no host to move from` } };
  }
  const leaving = named.filter(({ host }) => host !== to).sort(byInstanceNumber);
  const reason = checkNotMoving(named) ?? checkCanHandOver(leaving, fleet);
  if (reason) return { reason };
  const targetHosts = to === undefined ? undefined : [to];
  return { toMove: leaving.map((each) => moveTaskOf(each, fleet, { targetHosts })) };
}

export function checkCanHandOver(instances: readonly InstanceEntity[], fleet: Fleet): Reason | undefined {
  return instances.map((instance) => noHandoverReason(instance, fleet)).find(Boolean);
}

/** An instance can have only one move at a time. */
export function checkNotMoving(instances: readonly InstanceEntity[]): Reason | undefined {
  const moving = instances.find(({ move }) => move);
  if (!moving) return undefined;
  const message = `instance ${moving.instance} of ${workloadNameOf(moving.workload)} is still moving to ${moving.move?.host}`;
  return { code: 'conflict', message };
}
