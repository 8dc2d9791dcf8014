// `npm run bench`: Berth's speed against a bare relay and other schedulers. Exits with 1 if a row misses its target.
import { resolve } from 'node:path';
import { Command, Option } from 'commander';
import type { Servers } from '../../integration/servers.ts';
import { obtainServers } from '../../integration/shared-servers.ts';
import {
  compareLatencyWithRelay,
  compareRealisticWithRelay,
  compareWithRelay,
  measureWithBacklog,
} from './cell-benchmarks.ts';
import { measureContention } from './contention-benchmarks.ts';
import { compareWithNova, measureByFleetSize, measureByRequestKind } from './engine-benchmarks.ts';
import { measureFailover } from './failover-benchmarks.ts';
import { measureInterference } from './interference-benchmarks.ts';
import { compareThroughPlacementApi, compareWithKubeScheduler, compareWithPlacement } from './peer-benchmarks.ts';
import type { ReportRow } from './report.ts';
import { measureAtScale } from './scale-benchmarks.ts';
import { measureWithTenantBacklog, measureWithTenants } from './tenant-benchmarks.ts';

const cleanUps: Array<() => Promise<unknown>> = [];
let starting: Promise<Servers> | undefined;
const servers = (): Promise<Servers> => (starting ??= obtainServers((cleanUp) => cleanUps.unshift(cleanUp)));

const GROUPS: Record<string, () => Promise<AsyncIterable<ReportRow>>> = {
  nova: async () => compareWithNova(),
  kinds: async () => measureByRequestKind(),
  // npm runs a script in the package's folder, and puts the caller's folder in INIT_CWD.
  sizes: async () => measureByFleetSize(chart && resolve(process.env.INIT_CWD ?? '.', chart)),
  contention: async () => measureContention(await servers()),
  relay: async () => compareWithRelay(await servers()),
  realistic: async () => compareRealisticWithRelay(await servers()),
  latency: async () => compareLatencyWithRelay(await servers()),
  placement: async () => compareWithPlacement(await servers()),
  'placement-api': async () => compareThroughPlacementApi(await servers()),
  kubernetes: async () => compareWithKubeScheduler(await servers()),
  burden: async () => measureWithBacklog(await servers()),
  tenants: async () => measureWithTenants(await servers()),
  'tenant-backlog': async () => measureWithTenantBacklog(await servers()),
  interference: async () => measureInterference(await servers()),
  failover: async () => measureFailover(await servers()),
  scale: async () => measureAtScale(await servers(), churnMinutes),
};

/** These install no peer, and take about four minutes together on two cores. */
const HEADLINE_GROUPS = ['sizes', 'relay', 'realistic', 'interference'];

const names = Object.keys(GROUPS);
const { rows, chart, churnMinutes } = new Command('bench')
  .addOption(new Option('--rows <groups...>', 'the groups of rows to run').choices(names).default(HEADLINE_GROUPS))
  .option('--chart <file>', 'where to write the chart of cost against fleet size, as SVG')
  .option('--churn-minutes <minutes>', 'how long the large cell is kept busy', Number, 10)
  .parse()
  .opts<{ rows: string[]; chart?: string; churnMinutes: number }>();

try {
  for (const name of rows) {
    for await (const { measure, reached, target, met } of (await GROUPS[name]?.()) ?? []) {
      const verdict = target === undefined ? '' : `; target: ${target}; ${met ? 'met' : 'MISSED'}`;
      console.log(`${measure}: ${reached}${verdict}`);
      if (!met) process.exitCode = 1;
    }
  }
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
}
