import { type InstanceEntity, listed, priorityOf, type Reason } from '@berth/contracts';
import { definitionBehind, isPreemptible } from './eviction.ts';
import type { Fleet } from './fleet.ts';
import { providersUnder, restsOn } from './occupants.ts';
import type { Provider } from './provider.ts';
import { type Host, overloadOf } from './tree.ts';
import { Trial } from './trial.ts';

/** The instances that are on a provider, or draw on it, as opposed to those that are only bound for it. */
export function residentsOf({ name, instances }: Provider): InstanceEntity[] {
  return [...instances].filter((instance) => restsOn(instance, name));
}

/** How many more moves Berth may start off a provider of its own accord. Moving out is I/O too. */
export function movesLeftFor(provider: Provider, { policy }: Fleet): number {
  const most = Math.min(
    policy.maxMovesPerHost,
    Math.max(1, provider.tree?.maxIoOps ?? Number.POSITIVE_INFINITY),
  );
  return most - residentsOf(provider).filter(({ move }) => move).length;
}

/** Why Berth doesn't move this instance of its own accord, if that is so. */
export function anchorOf(instance: InstanceEntity, fleet: Fleet): Reason | undefined {
  const { exclusive, failedMoves = [] } = instance;
  if (exclusive || definitionBehind(instance, fleet).movable === false) {
    const cause = exclusive ? 'is on bare metal' : 'is not movable';
    return { code: 'in-use', message: `it ${cause}: move or release it yourself` };
  }
  if (failedMoves.length < fleet.policy.maxStartAttempts) return undefined;
  return {
    code: 'start-failed',
    message: `its moves to ${listed(failedMoves)} failed; drain again to try anew`,
  };
}

/** Whether a rebalance, for one tenant or for all, may move the instance. Off a host that is down nothing can move. */
export function isAtLiberty(instance: InstanceEntity, tenant: string | undefined, fleet: Fleet): boolean {
  const { down, status } = fleet.provider(instance.host)?.condition ?? {};
  const isTheirs = tenant === undefined || tenant === definitionBehind(instance, fleet).tenant;
  return isTheirs && !down && status !== 'draining' && !instance.move && !anchorOf(instance, fleet);
}

/** What is over on a host that sheds, once the moves that are under way are done. */
export function excessOn(host: Host, fleet: Fleet): number {
  if (fleet.policy.overCapacity !== 'shed' || overloadOf(host, fleet.policy) === 0) return 0;
  return Trial.quietly(fleet, (trial) => {
    trial.lift(residentsOf(host.root).filter(({ move }) => move));
    return overloadOf(host, fleet.policy);
  });
}

/** Whether its host sheds, and would be the better for its leaving. */
function isSurplus(instance: InstanceEntity, fleet: Fleet): boolean {
  const host = fleet.hosts.get(instance.host);
  const excess = host ? excessOn(host, fleet) : 0;
  if (!host || excess === 0) return false;
  return Trial.quietly(fleet, (trial) => {
    trial.lift([instance]);
    return excessOn(host, fleet) < excess;
  });
}

/** Whether it may be evicted to relieve its host: evicting the lower priorities there would not be enough. */
export function mayShed(instance: InstanceEntity, fleet: Fleet): boolean {
  const priority = (each: InstanceEntity): number => priorityOf(definitionBehind(each, fleet));
  const lower = [...(fleet.provider(instance.host)?.instances ?? [])].filter(
    (other) => isPreemptible(other, fleet) && priority(other) < priority(instance),
  );
  return Trial.quietly(fleet, (trial) => {
    trial.lift(lower);
    return isPreemptible(instance, fleet) && isSurplus(instance, fleet);
  });
}

/** The providers that want an instance gone: those being drained, and a host that it overloads. */
export function expellersOf(instance: InstanceEntity, fleet: Fleet): Provider[] {
  return [...providersUnder(instance)]
    .flatMap((name) => fleet.provider(name) ?? [])
    .filter(
      ({ name, condition }) =>
        condition.status === 'draining' || (name === instance.host && isSurplus(instance, fleet)),
    );
}
