const RULE = '!'.repeat(100);

const omissions: string[] = [];

/** What some tests need, or nothing if it can't be had. Where all tests are required, that is a failure. */
export async function orLeaveOut<T>(need: string, obtaining: Promise<T>): Promise<T | undefined> {
  try {
    return await obtaining;
  } catch (error) {
    if (process.env.BERTH_REQUIRE_SERVERS === '1') throw error;
    omissions.push(`NOT RUN: the integration tests that need ${need}.\n${(error as Error).message}`);
    return undefined;
  }
}

/** For a global teardown. Vitest calls that after its summary, so this is the last thing on the screen. */
export function tellOmissions(): void {
  if (omissions.length > 0) console.error([RULE, ...omissions.splice(0), RULE].join('\n\n'));
}
