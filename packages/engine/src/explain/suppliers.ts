import { formatCount, formatList } from '@berth/api';
import {
  type Constraint,
  canSupply,
  type Demand,
  describeSelector,
  type Host,
  isValidAmount,
  type Needs,
  type Provider,
  reachableProviders,
} from '@berth/state';

/**
 * Rejects a host whose tree and pools have too few suitable providers for some demand. It is only used in explanations,
 * to tell this case from a lack of capacity; the provider search covers it during placement.
 */
export const suppliersConstraint: Constraint = {
  name: 'suppliers',
  kind: 'match',
  admits: (host, needs) => firstUnsuppliedDemand(host, needs) === undefined,
  words(needs, [host]) {
    const demand = firstUnsuppliedDemand(host, needs);
    return demand ? `can supply ${describeDemand(demand)} (${whyUnsupplied(demand, host)})` : '';
  },
};

export function suppliersOf(host: Host, demand: Demand): Provider[] {
  return reachableProviders(host).filter((provider) => canSupply(provider, demand));
}

export function describeProvider({ name, report }: Provider): string {
  return report?.shared ? `pool ${name}` : name;
}

function firstUnsuppliedDemand(host: Host, { demands }: Needs): Demand | undefined {
  const providers = reachableProviders(host);
  for (const demand of demands) {
    let missing = demand.count;
    for (const provider of providers) if (canSupply(provider, demand)) missing -= 1;
    if (missing > 0) return demand;
  }
  return undefined;
}

function describeDemand({ part, amounts, count, capabilities }: Demand): string {
  const quantities = amounts.map(([resourceClass, amount]) => `${amount} ${resourceClass}`);
  if (part === undefined) return formatList(quantities);
  const wanted = [...quantities, describeSelector(capabilities)].filter(Boolean);
  return `part ${part}, which needs ${formatCount(count, 'provider')}${wanted.length > 0 ? ` with ${formatList(wanted)}` : ''}`;
}

function whyUnsupplied(demand: Demand, host: Host): string {
  for (const provider of reachableProviders(host)) {
    if (!demand.amounts.every(([resourceClass]) => provider.supplies.has(resourceClass))) continue;
    if (provider.unavailableReason) return `${describeProvider(provider)} is ${provider.unavailableReason}`;
    for (const [resourceClass, amount] of demand.amounts) {
      const supply = provider.supplies.get(resourceClass);
      if (supply && !isValidAmount(supply, amount)) {
        return `${describeProvider(provider)} gives ${resourceClass} from ${supply.minUnit} in steps of ${supply.stepSize}`;
      }
    }
  }
  return `${host.name} has ${suppliersOf(host, demand).length || 'none'}`;
}
