import { counted, listed } from '@berth/contracts';
import {
  type Constraint,
  canSupply,
  type Demand,
  describeSelector,
  type Host,
  inUnits,
  type Needs,
  type Provider,
  providersServing,
} from '@berth/fleet';

/**
 * The search finds this out by itself. A refusal tells it apart from a lack of room: the host, with its pools,
 * has too few providers of the right kind for some demand.
 */
export const suppliers: Constraint = {
  name: 'suppliers',
  kind: 'match',
  admits: (host, needs) => unsupplied(host, needs) === undefined,
  words(needs, [host]) {
    const demand = unsupplied(host, needs);
    return demand ? `can supply ${describeDemand(demand)} (${obstacleTo(demand, host)})` : '';
  },
};

export function suppliersOf(host: Host, demand: Demand): Provider[] {
  return providersServing(host).filter((provider) => canSupply(provider, demand));
}

export function describeProvider({ name, report }: Provider): string {
  return report?.shared ? `pool ${name}` : name;
}

function unsupplied(host: Host, { demands }: Needs): Demand | undefined {
  return demands.find((demand) => suppliersOf(host, demand).length < demand.count);
}

function describeDemand({ part, amounts, count, capabilities }: Demand): string {
  const drawn = amounts.map(([resourceClass, amount]) => `${amount} ${resourceClass}`);
  if (part === undefined) return listed(drawn);
  const wanted = [...drawn, describeSelector(capabilities)].filter(Boolean);
  return `part ${part}, which needs ${counted(count, 'provider')}${wanted.length > 0 ? ` with ${listed(wanted)}` : ''}`;
}

function obstacleTo(demand: Demand, host: Host): string {
  for (const provider of providersServing(host)) {
    if (!demand.amounts.every(([resourceClass]) => provider.supplies.has(resourceClass))) continue;
    if (provider.closure) return `${describeProvider(provider)} is ${provider.closure}`;
    for (const [resourceClass, amount] of demand.amounts) {
      const supply = provider.supplies.get(resourceClass);
      if (supply && !inUnits(supply, amount)) {
        return `${describeProvider(provider)} gives ${resourceClass} from ${supply.minUnit} in steps of ${supply.stepSize}`;
      }
    }
  }
  return `${host.name} has ${suppliersOf(host, demand).length || 'none'}`;
}
