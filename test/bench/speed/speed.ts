// `npm run bench`: how fast Berth is, beside its peers and a bare relay. Exits 1 when a row misses its target.
import { resolve } from 'node:path';
import { Command, Option } from 'commander';
import type { Servers } from '../../integration/servers.ts';
import { obtainServers } from '../../integration/shared-servers.ts';
import { besideRelay, underBurden } from './cell-rows.ts';
import { inContention } from './contention-rows.ts';
import { besideNova, byKind, bySize } from './engine-rows.ts';
import type { Figure } from './figure.ts';
import { atScale } from './scale-rows.ts';

const cleanUps: Array<() => Promise<unknown>> = [];
let starting: Promise<Servers> | undefined;
const servers = (): Promise<Servers> => (starting ??= obtainServers((cleanUp) => cleanUps.unshift(cleanUp)));

const GROUPS: Record<string, () => Promise<AsyncIterable<Figure>>> = {
  nova: async () => besideNova(),
  kinds: async () => byKind(),
  // npm runs a script in the package's folder, and keeps the caller's in INIT_CWD.
  sizes: async () => bySize(chart && resolve(process.env.INIT_CWD ?? '.', chart)),
  contention: async () => inContention(await servers()),
  relay: async () => besideRelay(await servers()),
  burden: async () => underBurden(await servers()),
  scale: async () => atScale(await servers(), churnMinutes),
};

const names = Object.keys(GROUPS);
const { rows, chart, churnMinutes } = new Command('bench')
  .addOption(new Option('--rows <groups...>', 'the groups of rows to run').choices(names).default(names))
  .option('--chart <file>', 'where to write the chart of cost against fleet size, as SVG')
  .option('--churn-minutes <minutes>', 'how long the large cell is kept busy', Number, 10)
  .parse()
  .opts<{ rows: string[]; chart?: string; churnMinutes: number }>();

try {
  for (const name of rows) {
    for await (const { measure, reached, target, met } of (await GROUPS[name]?.()) ?? []) {
      console.log(`${measure}: ${reached}; target: ${target}; ${met ? 'met' : 'MISSED'}`);
      if (!met) process.exitCode = 1;
    }
  }
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
}
