import { type ImportOutput, type Message, validationError } from './import-output.ts';
import type { ProviderTree } from './provider-tree.ts';
import { describeProvider } from './snapshot.ts';

/** A source other than `agent`, so that the traits survive when a compute-reporter takes over the host's inventory. */
const TRAIT_SOURCE = 'openstack';
export const SHARING_TRAIT = 'MISC_SHARES_VIA_AGGREGATE';
export const DISABLED_TRAIT = 'COMPUTE_STATUS_DISABLED';

/**
 * Converts a trait to a capability: `HW_CPU_X86_AVX2` becomes `hw:cpu:x86:avx2`. An underscore stays where a colon
 * would leave an empty segment. A trait has only capitals, digits and underscores, so no two traits give the same
 * capability.
 */
export function capabilityOf(trait: string): string {
  return trait.toLowerCase().replace(/(?<=[^_])_(?=.)/g, ':');
}

export function importTraits(tree: ProviderTree, traits: readonly string[], output: ImportOutput): void {
  const reportOf = (some: readonly string[]): Message => ({
    type: 'provider.capabilities',
    provider: tree.berthName,
    source: TRAIT_SOURCE,
    capabilities: some.map(capabilityOf).sort(),
  });
  const valid = traits.filter((trait) => {
    const problem = validationError(reportOf([trait]));
    if (problem !== undefined) output.note(`the trait ${trait} of ${describeProvider(tree)} is left out: ${problem}`);
    return problem === undefined;
  });
  if (valid.length > 0) output.add(reportOf(valid), `the list of traits of ${describeProvider(tree)}`);
}
