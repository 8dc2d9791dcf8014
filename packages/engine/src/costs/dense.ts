/** Among hosts that strand about as much, the fuller one wins, which keeps whole hosts free for the unforeseen. */
const PACKING_WEIGHT = 1 / 256;

/** What a placement that strands nothing costs. It is charged to the host, since the picks are priced in two halves. */
export const DENSE_BASE = (1 - PACKING_WEIGHT) / 2;

/** What some picks add to the base, from their cost under `pack` (0 to 1) and what they strand (-1 to 1). */
export function denseCost(packing: number, stranding: number): number {
  return PACKING_WEIGHT * packing + DENSE_BASE * stranding;
}
