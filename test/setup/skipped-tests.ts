const BANNER = '!'.repeat(100);

const skipped: string[] = [];

/**
 * Returns a dependency that some tests need, or undefined if it can't be obtained, so that they are skipped. With
 * BERTH_REQUIRE_SERVERS=1 it throws instead.
 */
export async function orSkipTests<T>(need: string, obtaining: Promise<T>): Promise<T | undefined> {
  try {
    return await obtaining;
  } catch (error) {
    if (process.env.BERTH_REQUIRE_SERVERS === '1') throw error;
    skipped.push(`NOT RUN: the integration tests that need ${need}.\n${(error as Error).message}`);
    return undefined;
  }
}

/**
 * Call this from a global teardown. Vitest runs that after its summary, so the banner is the last thing on the screen.
 */
export function reportSkippedTests(): void {
  if (skipped.length > 0) console.error([BANNER, ...skipped.splice(0), BANNER].join('\n\n'));
}
