import { formatList, priorityOf, type Reason } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import { TentativeChanges } from '../fleet/tentative-changes.ts';
import type { InstanceEntity } from '../formats/entities.ts';
import { providersOf, usesProvider } from '../model/occupants.ts';
import type { Provider } from '../model/provider.ts';
import { type Host, overloadOf } from '../model/tree.ts';
import { definitionOfInstance, isPreemptible } from './eviction.ts';

/** The instances that are on a provider, or draw on it, as opposed to those that are only bound for it. */
export function instancesOn({ name, instances }: Provider): InstanceEntity[] {
  return [...instances].filter((instance) => usesProvider(instance, name));
}

/** How many more moves Berth may start off a provider of its own accord. Moving out is I/O too. */
export function remainingMoves(provider: Provider, { policy }: Fleet): number {
  const limit = Math.min(
    policy.maxMovesPerHost,
    Math.max(1, provider.tree?.maxIoOps ?? Number.POSITIVE_INFINITY),
  );
  return limit - instancesOn(provider).filter(({ move }) => move).length;
}

/** Why Berth doesn't move this instance of its own accord, if that is so. */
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

/** Whether a rebalance, for one tenant or for all, may move the instance. Off a host that is down nothing can move. */
export function mayRebalance(instance: InstanceEntity, tenant: string | undefined, fleet: Fleet): boolean {
  const { down, status } = fleet.provider(instance.host)?.condition ?? {};
  const matchesTenant = tenant === undefined || tenant === definitionOfInstance(instance, fleet).tenant;
  return (
    matchesTenant && !down && status !== 'draining' && !instance.move && !unmovableReason(instance, fleet)
  );
}

/** What is over on a host that sheds, once the moves that are under way are done. */
export function overloadToShed(host: Host, fleet: Fleet): number {
  if (fleet.policy.overCapacity !== 'shed' || overloadOf(host, fleet.policy) === 0) return 0;
  return TentativeChanges.whatIf(fleet, (tentative) => {
    tentative.remove(instancesOn(host.root).filter(({ move }) => move));
    return overloadOf(host, fleet.policy);
  });
}

/** Whether its host sheds, and would be the better for its leaving. */
function reducesOverload(instance: InstanceEntity, fleet: Fleet): boolean {
  const host = fleet.hosts.get(instance.host);
  const overload = host ? overloadToShed(host, fleet) : 0;
  if (!host || overload === 0) return false;
  return TentativeChanges.whatIf(fleet, (tentative) => {
    tentative.remove([instance]);
    return overloadToShed(host, fleet) < overload;
  });
}

/** Whether it may be evicted to relieve its host: evicting the lower priorities there would not be enough. */
export function mayShed(instance: InstanceEntity, fleet: Fleet): boolean {
  const priority = (each: InstanceEntity): number => priorityOf(definitionOfInstance(each, fleet));
  const lower = [...(fleet.provider(instance.host)?.instances ?? [])].filter(
    (other) => isPreemptible(other, fleet) && priority(other) < priority(instance),
  );
  return TentativeChanges.whatIf(fleet, (tentative) => {
    tentative.remove(lower);
    return isPreemptible(instance, fleet) && reducesOverload(instance, fleet);
  });
}

/** The providers that want an instance gone: those being drained, and a host that it overloads. */
export function providersToVacate(instance: InstanceEntity, fleet: Fleet): Provider[] {
  return [...providersOf(instance)]
    .flatMap((name) => fleet.provider(name) ?? [])
    .filter(
      ({ name, condition }) =>
        condition.status === 'draining' || (name === instance.host && reducesOverload(instance, fleet)),
    );
}
