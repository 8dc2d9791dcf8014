/** One row of the table. */
export interface Figure {
  readonly measure: string;
  readonly reached: string;
  readonly target: string;
  readonly met: boolean;
}

export function atLeast(target: number, measure: string, value: number, base: number, unit: string): Figure {
  return {
    measure,
    reached: ratioOf(value, base, unit),
    target: `at least ${shown(target)}`,
    met: value / base >= target,
  };
}

export function atMost(target: number, measure: string, value: number, base: number, unit: string): Figure {
  return {
    measure,
    reached: ratioOf(value, base, unit),
    target: `at most ${shown(target)}`,
    met: value / base <= target,
  };
}

function ratioOf(value: number, base: number, unit: string): string {
  return `${shown(value / base)} times (${shown(value)} and ${shown(base)} ${unit})`;
}

export function percentile(values: readonly number[], share: number): number {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))] ?? Number.NaN;
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

/** Runs the sides in turn, again and again, so that a noisy spell hits them all. Gives each side's results. */
export async function alternate<Name extends string, Value>(
  rounds: number,
  sides: Record<Name, () => Value | Promise<Value>>,
): Promise<Record<Name, Value[]>> {
  const entries = Object.entries(sides) as Array<[Name, () => Value | Promise<Value>]>;
  const results = Object.fromEntries(entries.map(([name]) => [name, [] as Value[]])) as Record<Name, Value[]>;
  for (let round = 0; round < rounds; round++)
    for (const [name, run] of entries) results[name].push(await run());
  return results;
}

/** Three significant digits. */
export function shown(value: number): string {
  return value.toLocaleString('en', { maximumSignificantDigits: 3 });
}
