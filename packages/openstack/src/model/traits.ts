import type { Declaration } from '@berth/api';
import { getOrInsert } from '@berth/base';
import type { CapabilitiesEntity, Provider } from '@berth/state';

/** The `managedBy` of what this API writes, and the source of the capabilities that are its traits. */
export const OPENSTACK = 'openstack';
export const SHARING_TRAIT = 'MISC_SHARES_VIA_AGGREGATE';
export const DISABLED_TRAIT = 'COMPUTE_STATUS_DISABLED';

const NO_TRAITS: ReadonlySet<string> = new Set();
const TRAITS = new WeakMap<CapabilitiesEntity, ReadonlySet<string>>();

/**
 * Converts a trait to a capability: `HW_CPU_X86_AVX2` becomes `hw:cpu:x86:avx2`. An underscore stays where a colon
 * would leave an empty segment. A trait has only capitals, digits and underscores, so no two traits give the same
 * capability.
 */
export function capabilityOf(trait: string): string {
  return trait.toLowerCase().replace(/(?<=[^_])_(?=.)/g, ':');
}

export function traitOf(capability: string): string {
  return capability.toUpperCase().replaceAll(':', '_');
}

export function declarationOf(trait: string): Declaration {
  return { kind: 'capability', name: capabilityOf(trait) };
}

/** How a provider in a tree of this size stores its traits. Two of them also mean something to Berth's own boots. */
export function traitFields(
  traits: ReadonlySet<string>,
  treeSize: number,
): { capabilities: string[]; shared: boolean; disabled: boolean } {
  return {
    capabilities: Array.from(traits, capabilityOf),
    shared: traits.has(SHARING_TRAIT) && treeSize === 1,
    disabled: traits.has(DISABLED_TRAIT),
  };
}

/** The traits that OpenStack has set. It is the same set until they change. */
export function storedTraitsOf({ capabilityRecords }: Provider): ReadonlySet<string> {
  const record = capabilityRecords.find(({ source }) => source === OPENSTACK);
  if (!record) return NO_TRAITS;
  return getOrInsert(TRAITS, record, () => new Set(record.capabilities.map(traitOf)));
}

/** Besides those that were set, a pool shares, and a host that Berth keeps new work from is disabled. */
export function hasTrait(provider: Provider, trait: string): boolean {
  if (storedTraitsOf(provider).has(trait)) return true;
  const { report, condition } = provider;
  if (!report || report.shared) return report !== undefined && trait === SHARING_TRAIT;
  // An agent of Berth's that is silent or fails says nothing about Nova's on the same host.
  return trait === DISABLED_TRAIT && (report.managedBy ? condition.status : provider.unavailableReason) !== undefined;
}

/** The standard ones come first, as in Placement. */
export function traitsOf(provider: Provider): string[] {
  const derived = [SHARING_TRAIT, DISABLED_TRAIT].filter((trait) => hasTrait(provider, trait));
  const rankOf = (trait: string): number => Number(trait.startsWith('CUSTOM_'));
  return [...new Set([...storedTraitsOf(provider), ...derived])].sort((a, b) => rankOf(a) - rankOf(b));
}
