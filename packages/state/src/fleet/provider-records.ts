// The ledger's entities about a provider. The provider holds them, so they need no index of their own.
import type { FleetEntity, MembershipEntity } from '../formats/entities.ts';
import type { EntityId } from '../formats/keys.ts';
import type { Provider } from '../model/provider.ts';

export type ProviderRecord = Exclude<
  FleetEntity,
  { workload: string } | { type: 'tenant' | 'share' | 'rebalance' | 'identity' | 'declaration' }
>;

export function recordOf(
  provider: Provider,
  id: Extract<EntityId, { type: ProviderRecord['type']; provider: string }>,
): ProviderRecord | undefined {
  switch (id.type) {
    case 'provider':
      return provider.report;
    case 'condition':
      return provider.hasCondition ? provider.condition : undefined;
    case 'load':
      return provider.load;
    case 'capabilities':
      return provider.capabilityRecords.find(({ source }) => source === id.source);
    case 'membership':
      return provider.aggregates.some(({ name }) => name === id.aggregate)
        ? membershipOf(provider, id.aggregate)
        : undefined;
  }
}

export function recordsOf(provider: Provider): ProviderRecord[] {
  const records: ProviderRecord[] = [...provider.capabilityRecords];
  if (provider.report) records.push(provider.report);
  if (provider.hasCondition) records.push(provider.condition);
  if (provider.load) records.push(provider.load);
  for (const { name } of provider.aggregates) records.push(membershipOf(provider, name));
  return records;
}

function membershipOf({ name }: Provider, aggregate: string): MembershipEntity {
  return { type: 'membership', aggregate, provider: name };
}
