/** The result of one benchmark. */
export interface ReportRow {
  readonly measure: string;
  readonly reached: string;
  /** Undefined for a figure that has no target. */
  readonly target?: string;
  readonly met: boolean;
}

export function compared(measure: string, value: number, base: number, unit: string): ReportRow {
  return { measure, reached: ratioOf(value, base, unit), met: true };
}

export function atLeast(target: number, measure: string, value: number, base: number, unit: string): ReportRow {
  return {
    measure,
    reached: ratioOf(value, base, unit),
    target: `at least ${formatNumber(target)}`,
    met: value / base >= target,
  };
}

export function atMost(target: number, measure: string, value: number, base: number, unit: string): ReportRow {
  return {
    measure,
    reached: ratioOf(value, base, unit),
    target: `at most ${formatNumber(target)}`,
    met: value / base <= target,
  };
}

function ratioOf(value: number, base: number, unit: string): string {
  return `${formatNumber(value / base)} times (${formatNumber(value)} and ${formatNumber(base)} ${unit})`;
}

export function percentile(values: readonly number[], share: number): number {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))] ?? Number.NaN;
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

/** Runs the variants round-robin, so that a noisy period affects them all. Returns each variant's results. */
export async function alternate<Name extends string, Value>(
  rounds: number,
  variants: Record<Name, () => Value | Promise<Value>>,
): Promise<Record<Name, Value[]>> {
  const entries = Object.entries(variants) as Array<[Name, () => Value | Promise<Value>]>;
  const results = Object.fromEntries(entries.map(([name]) => [name, [] as Value[]])) as Record<Name, Value[]>;
  for (let round = 0; round < rounds; round++) for (const [name, run] of entries) results[name].push(await run());
  return results;
}

/** Three significant digits. */
export function formatNumber(value: number): string {
  return value.toLocaleString('en', { maximumSignificantDigits: 3 });
}
