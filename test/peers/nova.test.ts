// Nova's own functional tests, which run its real scheduler, conductor and resource tracker on fake hypervisors.
import { expect, it } from 'vitest';
import { serveBerth } from './berth-server.ts';
import { novaPython } from './python-environments.ts';
import { runSuite } from './run-suite.ts';

it.each([
  ['test_report_client', 18],
  ['test_servers.ServerMovingTests', 59],
])(
  "passes Nova's %s, and the audit accepts each cell afterwards",
  async (name, passed) => {
    const command = ['run_functional.py', `nova.tests.functional.${name}`] as const;
    const outcome = await runSuite(await novaPython(), command, () => serveBerth({ audit: true }));
    expect(outcome).toEqual({ passed, failed: {}, skipped: {} });
  },
  3_600_000,
);
