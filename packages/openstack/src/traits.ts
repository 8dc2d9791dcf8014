export const SHARING_TRAIT = 'MISC_SHARES_VIA_AGGREGATE';
export const DISABLED_TRAIT = 'COMPUTE_STATUS_DISABLED';

/**
 * `HW_CPU_X86_AVX2` gives `hw:cpu:x86:avx2`. An underscore stays where a colon would leave a level empty.
 * A trait has only capitals, digits and underscores, so no two give the same capability.
 */
export function capabilityOf(trait: string): string {
  return trait.toLowerCase().replace(/(?<=[^_])_(?=.)/g, ':');
}
