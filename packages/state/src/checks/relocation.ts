import { formatList, priorityOf, type Reason } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import { TentativeChanges } from '../fleet/tentative-changes.ts';
import type { InstanceEntity } from '../formats/entities.ts';
import { providersOf, usesProvider } from '../model/occupants.ts';
import type { Provider } from '../model/provider.ts';
import { type Host, overloadOf } from '../model/tree.ts';
import { definitionOfInstance, isPreemptible } from './eviction.ts';

/** The instances that use the provider now. It leaves out those that are only moving to it. */
export function instancesOn({ name, instances }: Provider): InstanceEntity[] {
  return [...instances].filter((instance) => usesProvider(instance, name));
}

/** How many more moves off the provider Berth may start by itself. Moves also count against the I/O limit. */
export function remainingMoves(provider: Provider, { policy }: Fleet): number {
  const limit = Math.min(policy.maxMovesPerHost, Math.max(1, provider.tree?.maxIoOps ?? Number.POSITIVE_INFINITY));
  return limit - instancesOn(provider).filter(({ move }) => move).length;
}

/** Why Berth may not move this instance unless asked to, or undefined if it may. */
export function unmovableReason(instance: InstanceEntity, fleet: Fleet): Reason | undefined {
  const { exclusive, failedMoves = [] } = instance;
  if (exclusive || definitionOfInstance(instance, fleet).movable === false) {
    const cause = exclusive ? 'is on bare metal' : 'is not movable';
    return { code: 'in-use', message: `it ${cause}: move or release it yourself` };
  }
  if (failedMoves.length < fleet.policy.maxStartAttempts) return undefined;
  return {
    code: 'start-failed',
    message: `its moves to ${formatList(failedMoves)} failed; drain again to try anew`,
  };
}

/** Whether a rebalance, for one tenant or for all, may move the instance. Nothing can move off a host that is down. */
export function mayRebalance(instance: InstanceEntity, tenant: string | undefined, fleet: Fleet): boolean {
  const { down, status } = fleet.provider(instance.host)?.condition ?? {};
  const matchesTenant = tenant === undefined || tenant === definitionOfInstance(instance, fleet).tenant;
  return matchesTenant && !down && status !== 'draining' && !instance.move && !unmovableReason(instance, fleet);
}

/** The host's overload once its moves in progress have finished. It is 0 unless the policy is `overCapacity: shed`. */
export function overloadToShed(host: Host, fleet: Fleet): number {
  if (fleet.policy.overCapacity !== 'shed' || overloadOf(host, fleet.policy) === 0) return 0;
  return TentativeChanges.whatIfUntracked(fleet, (tentative) => {
    tentative.remove(instancesOn(host.root).filter(({ move }) => move));
    return overloadOf(host, fleet.policy);
  });
}

/** Whether the instance's host has overload to shed, and would have less without the instance. */
function reducesOverload(instance: InstanceEntity, fleet: Fleet): boolean {
  const host = fleet.hosts.get(instance.host);
  const overload = host ? overloadToShed(host, fleet) : 0;
  if (!host || overload === 0) return false;
  return TentativeChanges.whatIfUntracked(fleet, (tentative) => {
    tentative.remove([instance]);
    return overloadToShed(host, fleet) < overload;
  });
}

/** Whether the instance may be evicted: only if its host would still be overloaded with every lower priority gone. */
export function mayShed(instance: InstanceEntity, fleet: Fleet): boolean {
  const priority = (each: InstanceEntity): number => priorityOf(definitionOfInstance(each, fleet));
  const lower = [...(fleet.provider(instance.host)?.instances ?? [])].filter(
    (other) => isPreemptible(other, fleet) && priority(other) < priority(instance),
  );
  return TentativeChanges.whatIfUntracked(fleet, (tentative) => {
    tentative.remove(lower);
    return isPreemptible(instance, fleet) && reducesOverload(instance, fleet);
  });
}

/** The providers that the instance must leave: those that are draining, and its host if the instance overloads it. */
export function providersToVacate(instance: InstanceEntity, fleet: Fleet): Provider[] {
  return [...providersOf(instance)]
    .flatMap((name) => fleet.provider(name) ?? [])
    .filter(
      ({ name, condition }) =>
        condition.status === 'draining' || (name === instance.host && reducesOverload(instance, fleet)),
    );
}
