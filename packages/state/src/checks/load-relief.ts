// The rules for moves that relieve a host of its measured load, and for the rebalances that the cell starts by itself.
import type { Load, Policy, Reason } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import type { InstanceEntity } from '../formats/entities.ts';
import type { Provider } from '../model/provider.ts';
import { loadOf } from '../model/tree.ts';

/** A smaller change in load is not written to the ledger, unless it crosses a limit. */
export const MIN_LOAD_CHANGE = 0.05;
const DEFAULT_HIGH_LOAD = 0.8;
/** The cell relieves a host by itself once it has been hot for this long. */
const SUSTAINED_MS = 180_000;

export function isHot(load: Load | undefined, policy: Policy): boolean {
  return loadOf(load) >= highLoadOf(policy);
}

/** A hot host is relieved until it is cool, and a destination must stay cool. The gap keeps either from turning hot. */
export function isCool(load: Load | undefined, policy: Policy): boolean {
  // The load is a sum of estimates, with their rounding errors.
  return loadOf(load) <= highLoadOf(policy) - MIN_LOAD_CHANGE + 1e-9;
}

function highLoadOf({ highLoad, maxLoad }: Policy): number {
  return highLoad ?? maxLoad ?? DEFAULT_HIGH_LOAD;
}

export function sumOfLoads(a: Load | undefined, b: Load, sign: 1 | -1 = 1): Required<Load> {
  return { cpu: (a?.cpu ?? 0) + sign * (b.cpu ?? 0), memory: (a?.memory ?? 0) + sign * (b.memory ?? 0) };
}

/** When the host will have been hot for long enough, or infinity if it isn't hot. */
export function sustainedLoadTime({ load }: Provider, policy: Policy): number {
  return load?.hotSince !== undefined && isHot(load, policy) ? load.hotSince + SUSTAINED_MS : Number.POSITIVE_INFINITY;
}

/** Whether a move for load would undo an earlier one. The cell is stricter with itself than with an operator. */
export function movesBack({ relieves }: InstanceEntity, to: Provider, isAutomatic: boolean): boolean {
  return isAutomatic ? relieves !== undefined || to.load?.relievedAt !== undefined : relieves === to.name;
}

/** Why a move for load, which is expected to add this much to its destination, is not to be made by the latest loads. */
export function checkRelief(
  instance: InstanceEntity,
  host: string,
  added: Load,
  isAutomatic: boolean,
  fleet: Fleet,
): Reason | undefined {
  const [from, to] = [fleet.provider(instance.host), fleet.provider(host)];
  if (isCool(from?.load, fleet.policy))
    return { code: 'conflict', message: `the load of ${instance.host} has fallen, so the move isn't needed` };
  if (!to || isHot(sumOfLoads(to.load, added), fleet.policy))
    return { code: 'no-capacity', message: `the load of ${host} has risen, and the move would make it hot` };
  return movesBack(instance, to, isAutomatic)
    ? { code: 'conflict', message: 'it would undo a move for load' }
    : undefined;
}

/** The cell starts no rebalance beside another for all tenants, nor soon after someone has cancelled one. */
export function mayRebalanceAutomatically({ policy, rebalances }: Fleet): boolean {
  return (
    policy.autoRebalance &&
    rebalances.all.every(
      ({ tenant, endedAt, pausesAutomatic }) => tenant !== undefined || (endedAt !== undefined && !pausesAutomatic),
    )
  );
}
