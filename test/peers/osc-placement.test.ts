// The functional tests of osc-placement, which run each of its 31 commands through the `openstack` shell.
import { expect, it } from 'vitest';
import { serveBerth } from './berth-server.ts';
import { placementTestsPython } from './python-environments.ts';
import { runSuite } from './run-suite.ts';

const MODULES = [
  ...['aggregate', 'allocation', 'allocation_candidate', 'inventory', 'plugin'],
  ...['resource_class', 'resource_provider', 'trait', 'usage'],
].map((name) => `osc_placement.tests.functional.test_${name}`);

it("passes osc-placement's own tests", { timeout: 3_600_000 }, async () => {
  const outcome = await runSuite(await placementTestsPython(), ['run_functional.py', ...MODULES], serveBerth);
  expect(outcome).toEqual({ passed: 160, failed: {}, skipped: {} });
});
