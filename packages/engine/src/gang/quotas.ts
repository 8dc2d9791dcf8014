import {
  type Demand,
  domainOf,
  type Fleet,
  type Host,
  type Membership,
  type Needs,
  type Provider,
  providersServing,
  roomIn,
} from '@berth/fleet';
import { amountOf, serves } from '../demands.ts';

/** Something that hosts use up together: the places in a group's domains, or what pools have left. */
export interface Quota {
  readonly perInstance: number;
  /** What a host may draw on, and how much each has left. */
  stocksOf(host: Host): Array<readonly [stock: string, left: number]>;
}

/** The group rules that one host's instances share with another's. */
export function sharedLimits({ memberships }: Needs): Membership[] {
  return memberships.filter(
    ({ policy, soft, level }) => policy === 'anti-affinity' && !soft && level !== 'host',
  );
}

export function pooledDemands({ demands }: Needs, hosts: readonly Host[]): Demand[] {
  return demands.filter(
    (demand) =>
      demand.amounts.length > 0 && hosts.some(({ pools }) => pools.some((pool) => serves(pool, demand))),
  );
}

export function limitQuota(limit: Membership, fleet: Fleet): Quota {
  return {
    perInstance: 1,
    stocksOf(host) {
      const domain = domainOf(host, limit.level) ?? '';
      const members = fleet.groups.domains(limit).get(domain)?.get('') ?? 0;
      return [[domain, Math.max(0, limit.max - members)]];
    },
  };
}

/** One for each demand that a pool could supply, and one for each class that several of those compete for. */
export function supplyQuotas(needs: Needs, hosts: readonly Host[]): Quota[] {
  const pooled = pooledDemands(needs, hosts);
  const contested = [...needs.totals.keys()].flatMap((resourceClass) => {
    const rivals = pooled.filter((demand) => amountOf(demand, resourceClass) > 0);
    return rivals.length > 1 ? classQuota(resourceClass, rivals, hosts, needs) : [];
  });
  return [...pooled.map((demand) => demandQuota(demand, needs)), ...contested];
}

function demandQuota(demand: Demand, needs: Needs): Quota {
  const unitsIn = (provider: Provider): number =>
    Math.min(
      ...demand.amounts.map(([resourceClass, amount]) =>
        Math.floor(roomIn(provider, resourceClass, needs) / amount),
      ),
    );
  return {
    perInstance: demand.count,
    stocksOf: (host) => suppliersOf(host, [demand]).map((provider) => [provider.name, unitsIn(provider)]),
  };
}

function classQuota(
  resourceClass: string,
  demands: readonly Demand[],
  hosts: readonly Host[],
  needs: Needs,
): Quota {
  const perInstance = demands.reduce(
    (sum, demand) => sum + demand.count * amountOf(demand, resourceClass),
    0,
  );
  const choices = hosts.map((host) => suppliersOf(host, demands));
  const sharing = new Set(choices.filter((suppliers) => suppliers.length > 1).flat());
  // A provider that is the only choice of all its hosts gives whole instances or nothing.
  const usable = (provider: Provider): number => {
    const room = roomIn(provider, resourceClass, needs);
    return sharing.has(provider) ? room : room - (room % perInstance);
  };
  return {
    perInstance,
    stocksOf: (host) => suppliersOf(host, demands).map((provider) => [provider.name, usable(provider)]),
  };
}

function suppliersOf(host: Host, demands: readonly Demand[]): Provider[] {
  return providersServing(host).filter((provider) => demands.some((demand) => serves(provider, demand)));
}
