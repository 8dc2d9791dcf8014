import type { Policy, ProviderEntity, Stock } from '@berth/contracts';
import type { Aggregate, AggregateRules } from './aggregate.ts';
import type { Provider } from './provider.ts';

/** A value that may be set in several places, and the place whose word counts. */
export interface Setting<Value> {
  readonly value: Value;
  readonly origin: Aggregate | 'provider' | 'policy' | 'default';
}

/** A provider's ratios follow its root's aggregates, and its own. */
export function aggregatesOver(provider: Provider, root: Provider): Aggregate[] {
  return [...root.aggregates, ...provider.aggregates];
}

export function maxInstancesUnder(
  aggregates: readonly Aggregate[],
  policy: Policy,
): Setting<number> | undefined {
  return lowest(aggregates, (rules) => rules.maxInstances) ?? setBy('policy', policy.maxInstancesPerHost);
}

export function maxIoOpsUnder(aggregates: readonly Aggregate[], policy: Policy): Setting<number> | undefined {
  return lowest(aggregates, (rules) => rules.maxIoOps) ?? setBy('policy', policy.maxIoOpsPerHost);
}

export function ratioOf(
  resourceClass: string,
  stock: Stock,
  aggregates: readonly Aggregate[],
  policy: Policy,
): Setting<number> {
  return (
    lowest(aggregates, (rules) => rules.ratios.get(resourceClass)) ??
    setBy('provider', stock.allocationRatio) ??
    setBy('policy', policy.allocationRatios[resourceClass]) ?? { value: 1, origin: 'default' }
  );
}

export function zoneOf(
  report: ProviderEntity,
  aggregates: readonly Aggregate[],
): Setting<string> | undefined {
  const zoning = aggregates.findLast(({ rules }) => rules.zone !== undefined);
  return zoning ? setBy(zoning, zoning.rules.zone) : setBy('provider', report.topology?.zone);
}

function setBy<Value>(
  origin: Setting<Value>['origin'],
  value: Value | undefined,
): Setting<Value> | undefined {
  return value === undefined ? undefined : { value, origin };
}

function lowest(
  aggregates: readonly Aggregate[],
  valueIn: (rules: AggregateRules) => number | undefined,
): Setting<number> | undefined {
  let least: Setting<number> | undefined;
  for (const origin of aggregates) {
    const value = valueIn(origin.rules);
    if (value !== undefined && (!least || value < least.value)) least = { value, origin };
  }
  return least;
}
