/** Costs closer than this are equal: it hides rounding, and the weights that only break ties. */
export const TOLERANCE = 1e-6;

export interface Score {
  /** Jobs, by priority from the highest. */
  readonly admitted: readonly number[];
  readonly cost: number;
}

/** Above 0 when the first admits more, at the highest priority at which they differ. */
export function byAdmission(a: Score, b: Score): number {
  return a.admitted.reduce((order, jobs, tier) => order || jobs - (b.admitted[tier] ?? 0), 0);
}

export function beats(a: Score, b: Score): boolean {
  return (byAdmission(a, b) || b.cost - a.cost - TOLERANCE) > 0;
}
