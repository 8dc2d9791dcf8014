import { formatList, priorityOf, type Reason } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import { TentativeChanges } from '../fleet/tentative-changes.ts';
import type { InstanceEntity } from '../formats/entities.ts';
import { hardAffinitiesOf } from '../model/needs.ts';
import { providersOf, usesProvider } from '../model/occupants.ts';
import type { Provider } from '../model/provider.ts';
import { type Host, overloadOf } from '../model/tree.ts';
import { definitionOfInstance, isOnSilentHost, isPreemptible } from './eviction.ts';
import { MoveBudgets } from './move-budgets.ts';

/** The instances that use the provider now. It leaves out those that are only moving to it. */
export function instancesOn({ name, instances }: Provider): InstanceEntity[] {
  return [...instances].filter((instance) => usesProvider(instance, name));
}

/** Whether another scheduler manages it. Only that one's commands change it. */
export function isExternal(instance: InstanceEntity, fleet: Fleet): boolean {
  return definitionOfInstance(instance, fleet).managedBy !== undefined;
}

/** How many instances Berth moves off the provider at a time. Moves also count against the I/O limit. */
export function maxMovesOff({ tree }: Provider, { policy }: Fleet): number {
  return Math.min(policy.maxMovesPerHost, Math.max(1, tree?.maxIoOps ?? Number.POSITIVE_INFINITY));
}

function isMoving(instance: InstanceEntity, fleet: Fleet): boolean {
  return instance.move !== undefined || fleet.isPlacedTentatively(instance);
}

export function countMovesOff(provider: Provider, fleet: Fleet): number {
  return instancesOn(provider).filter((instance) => isMoving(instance, fleet)).length;
}

/**
 * Whether Berth may start to move these instances together now. If they are more than a provider's limit, they wait
 * until nothing else is leaving it.
 */
export function mayStartMoves(instances: readonly InstanceEntity[], fleet: Fleet, moving = countMovesOff): boolean {
  const hasRoom = (provider: Provider): boolean => {
    const limit = maxMovesOff(provider, fleet);
    const wanted = instances.filter((instance) => usesProvider(instance, provider.name)).length;
    return moving(provider, fleet) + Math.min(wanted, limit) <= limit;
  };
  return instances.every((instance) => {
    const vacating = providersToVacate(instance, fleet);
    return vacating.length === 0 || vacating.some(hasRoom);
  });
}

/** Why nobody may move this instance now, or undefined if a caller may. */
export function noHandoverReason(instance: InstanceEntity, fleet: Fleet): Reason | undefined {
  if (instance.startsAfter)
    return {
      code: 'conflict',
      message: `it has yet to ${instance.pendingGrowth ? 'grow' : 'start'}, once its victims have stopped`,
    };
  if (!isOnSilentHost(instance, fleet)) return undefined;
  const { host } = instance;
  return {
    code: 'host-down',
    message: `${host} is silent, so it can't hand over and may still run the instance; if it is off, fence it`,
  };
}

/** Why Berth may not move this instance unless asked to, or undefined if it may. */
export function unmovableReason(instance: InstanceEntity, fleet: Fleet): Reason | undefined {
  const { exclusive, failedMoves = [], movesPausedUntil } = instance;
  const { movable, managedBy } = definitionOfInstance(instance, fleet);
  if (managedBy !== undefined)
    return { code: 'in-use', message: `it is managed by ${managedBy}: move or delete it there` };
  const noHandover = noHandoverReason(instance, fleet);
  if (noHandover) return noHandover;
  if (exclusive || movable === false) {
    const cause = exclusive ? 'is on bare metal' : 'is not movable';
    return { code: 'in-use', message: `it ${cause}: move or release it yourself` };
  }
  if (movesPausedUntil === undefined) return undefined;
  return {
    code: 'start-failed',
    message: `its moves to ${formatList(failedMoves)} failed; it is tried again after a delay, or when you drain again`,
  };
}

export function mayRelocate(instance: InstanceEntity, fleet: Fleet): boolean {
  return !isMoving(instance, fleet) && !unmovableReason(instance, fleet);
}

/** Whether a rebalance, for one tenant or for all, may move the instance. */
export function mayRebalance(instance: InstanceEntity, tenant: string | undefined, fleet: Fleet): boolean {
  const matchesTenant = tenant === undefined || tenant === definitionOfInstance(instance, fleet).tenant;
  return (
    matchesTenant && fleet.provider(instance.host)?.condition.status !== 'draining' && mayRelocate(instance, fleet)
  );
}

/** The host's overload once its moves in progress have finished. It is 0 unless the policy is `overCapacity: shed`. */
export function overloadToShed(host: Host, fleet: Fleet): number {
  if (fleet.policy.overCapacity !== 'shed' || overloadOf(host, fleet.policy) === 0) return 0;
  return TentativeChanges.whatIfUntracked(fleet, (tentative) => {
    const moving = instancesOn(host.root).filter((each) => isMoving(each, fleet) && fleet.isCounted(each));
    tentative.remove(moving);
    for (const { move } of moving) if (move?.host === host.name) tentative.add(move, []);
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

/**
 * Whether the instance may be evicted: only if its host would still be overloaded with every lower priority gone, and
 * not while it awaits its turn to move.
 */
export function mayShed(instance: InstanceEntity, fleet: Fleet): boolean {
  if (new MoveBudgets(fleet).holdOn([instance])?.isStalled === false) return false;
  const priority = (each: InstanceEntity): number => priorityOf(definitionOfInstance(each, fleet));
  const lower = [...(fleet.provider(instance.host)?.instances ?? [])].filter(
    (other) => isPreemptible(other, fleet) && priority(other) < priority(instance),
  );
  return TentativeChanges.whatIfUntracked(fleet, (tentative) => {
    tentative.remove(lower);
    return isPreemptible(instance, fleet) && !isOnSilentHost(instance, fleet) && reducesOverload(instance, fleet);
  });
}

/** Whether other members of the instance's hard affinity group have moved on without it. */
function isLeftBehind(instance: InstanceEntity, fleet: Fleet): boolean {
  if (!instance.leftBehind) return false;
  return hardAffinitiesOf(definitionOfInstance(instance, fleet)).some((group) => fleet.groups.domains(group).size > 1);
}

/** The providers that the instance must leave: those that are draining, and its host for shedding or for its group. */
export function providersToVacate(instance: InstanceEntity, fleet: Fleet): Provider[] {
  return [...providersOf(instance)]
    .flatMap((name) => fleet.provider(name) ?? [])
    .filter(
      ({ name, condition }) =>
        condition.status === 'draining' ||
        (name === instance.host && (isLeftBehind(instance, fleet) || reducesOverload(instance, fleet))),
    );
}

export function mustLeave(instance: InstanceEntity, fleet: Fleet): boolean {
  return providersToVacate(instance, fleet).length > 0;
}
