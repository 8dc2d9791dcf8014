import type { InventoryRecord, Policy } from '@berth/api';
import type { ProviderEntity } from '../formats/entities.ts';
import type { Aggregate, AggregateSettings } from './aggregate.ts';
import type { Provider } from './provider.ts';

/** The effective value of a setting that can be set in several places, and where that value comes from. */
export interface EffectiveSetting<Value> {
  readonly value: Value;
  readonly origin: Aggregate | 'provider' | 'policy' | 'default';
}

/** A provider's allocation ratios depend on its root's aggregates and on its own. */
export function aggregatesAffecting(provider: Provider, root: Provider): readonly Aggregate[] {
  return provider === root ? root.aggregates : [...root.aggregates, ...provider.aggregates];
}

export function effectiveMaxInstances(
  aggregates: readonly Aggregate[],
  policy: Policy,
): EffectiveSetting<number> | undefined {
  return lowest(aggregates, (rules) => rules.maxInstances) ?? setBy('policy', policy.maxInstancesPerHost);
}

export function effectiveMaxIoOps(
  aggregates: readonly Aggregate[],
  policy: Policy,
): EffectiveSetting<number> | undefined {
  return lowest(aggregates, (rules) => rules.maxIoOps) ?? setBy('policy', policy.maxIoOpsPerHost);
}

export function effectiveRatio(
  resourceClass: string,
  inventory: InventoryRecord,
  aggregates: readonly Aggregate[],
  policy: Policy,
): EffectiveSetting<number> {
  return (
    lowest(aggregates, (rules) => rules.ratios.get(resourceClass)) ??
    setBy('provider', inventory.allocationRatio) ??
    setBy('policy', policy.allocationRatios[resourceClass]) ?? { value: 1, origin: 'default' }
  );
}

export function effectiveZone(
  report: Pick<ProviderEntity, 'topology'>,
  aggregates: readonly Aggregate[],
): EffectiveSetting<string> | undefined {
  const zoneAggregate = aggregates.findLast(({ rules }) => rules.zone !== undefined);
  return zoneAggregate ? setBy(zoneAggregate, zoneAggregate.rules.zone) : setBy('provider', report.topology?.zone);
}

function setBy<Value>(
  origin: EffectiveSetting<Value>['origin'],
  value: Value | undefined,
): EffectiveSetting<Value> | undefined {
  return value === undefined ? undefined : { value, origin };
}

function lowest(
  aggregates: readonly Aggregate[],
  valueIn: (rules: AggregateSettings) => number | undefined,
): EffectiveSetting<number> | undefined {
  let min: EffectiveSetting<number> | undefined;
  for (const origin of aggregates) {
    const value = valueIn(origin.rules);
    if (value !== undefined && (!min || value < min.value)) min = { value, origin };
  }
  return min;
}
