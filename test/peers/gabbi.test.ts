// Placement's own API tests. With PEERS_ON_KAFKA=1 the cells are on Kafka and Redis.
import { beforeAll, expect, it } from 'vitest';
import type { Servers } from '../integration/servers.ts';
import { obtainServers } from '../integration/shared-servers.ts';
import { serveBerth } from './berth-server.ts';
import { placementTestsPython } from './python-environments.ts';
import { runSuite } from './run-suite.ts';

let servers: Servers | undefined;

beforeAll(async () => {
  const cleanUps: (() => Promise<unknown>)[] = [];
  if (process.env.PEERS_ON_KAFKA) servers = await obtainServers((cleanUp) => cleanUps.push(cleanUp));
  return () => Promise.all(cleanUps.map((cleanUp) => cleanUp()));
});

async function runGabbi(group: 'api' | 'roles') {
  return runSuite(await placementTestsPython(), ['run_gabbi.py', group], () => serveBerth({ servers }));
}

it("passes all but one of the 857 gabbi tests that need no setting of Placement's", async () => {
  expect(await runGabbi('api')).toEqual({
    passed: 856,
    // The HTTP client refuses to send it, so it fails against the real Placement too.
    failed: { 'basic-http: bad content length not int': expect.stringContaining('LocalProtocolError') },
    skipped: {},
  });
});

it("passes the 268 gabbi tests of Placement's default roles", async () => {
  expect(await runGabbi('roles')).toEqual({ passed: 268, failed: {}, skipped: {} });
});
