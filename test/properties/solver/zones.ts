import type { Definition, GroupRule, PolicySettings } from '@berth/api';
import { groupBy } from '@berth/base';
import type { Fleet } from '@berth/state';
import { fleetWith, inventoryOf } from './batches.ts';

export const ONE_CORE = { resources: { VCPU: 1 } };

/** A host's zone is the first letter of its name. */
export function zonedFleet(policy: PolicySettings, hosts: Record<string, Record<string, number>>): Fleet {
  const fleet = fleetWith(policy, {});
  for (const [provider, totals] of Object.entries(hosts)) {
    const topology = { zone: provider.charAt(0) };
    fleet.apply({ type: 'provider', provider, inventory: inventoryOf(totals), topology }, true);
  }
  return fleet;
}

export function member(policy: GroupRule['policy'], terms: Partial<GroupRule> = {}): Definition {
  return { ...ONE_CORE, groups: [{ name: 'g', policy, level: 'zone', soft: true, ...terms }] };
}

export function byZone(hosts: readonly string[]): Record<string, number> {
  return Object.fromEntries([...groupBy(hosts, (host) => host.charAt(0))].map(([zone, own]) => [zone, own.length]));
}
