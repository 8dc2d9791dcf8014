// `npm run bench:huawei -- --data DIR`: runs Huawei Cloud's placement data through the services on Kafka and Redis.
import { resolve } from 'node:path';
import { Command, Option } from 'commander';
import { RunningCell } from '../harness/running-cell.ts';
import type { Servers } from '../integration/servers.ts';
import { obtainServers } from '../integration/shared-servers.ts';
import { type Dataset, flattened, hostInventoryOf, readDataset, vmBootOf } from './datasets/huawei.ts';
import { type CheckResult, checkAnswers } from './datasets/huawei-check.ts';

const SEQUENCES = ['C1', 'C2', 'C3'];
const SHOWN_VIOLATIONS = 20;

interface Measurement extends CheckResult {
  /** From sending the first request to reading the last result. */
  readonly seconds: number;
}

async function readRuns(folder: string): Promise<Map<string, Dataset>> {
  const runs = new Map<string, Dataset>();
  for (const sequence of SEQUENCES) {
    const dataset = await readDataset(folder, sequence);
    if (runs.size === 0) runs.set(`${sequence}, NUMA nodes summed, no groups`, flattened(dataset));
    runs.set(`${sequence}, NUMA nodes and groups`, dataset);
  }
  return runs;
}

/** All requests are sent at once across the partitions, so they aren't scheduled in file order. */
async function measure(dataset: Dataset, strategy: string, servers: Servers): Promise<Measurement> {
  const cell = new RunningCell(servers);
  try {
    await cell.start();
    const setUp = [{ type: 'policy.set', policy: { strategy } }, ...dataset.hosts.map(hostInventoryOf)];
    const failure = (await cell.sendTogether(setUp)).find(({ status }) => status !== 'applied');
    if (failure) throw new Error(`the fleet was not accepted: ${JSON.stringify(failure)}`);
    await cell.untilViewIsFresh();
    const boots = dataset.vms.map(vmBootOf);
    const start = performance.now();
    await cell.sendTogether(boots);
    const seconds = (performance.now() - start) / 1000;
    // Read the topic, because the client would hide a duplicate result.
    const answers = (await cell.results()).filter(({ workload }) => workload !== undefined);
    return { ...checkAnswers(dataset, answers), seconds };
  } finally {
    await cell.stop();
  }
}

function report(title: string, { hosts, vms }: Dataset, measurement: Measurement): void {
  const { placed, refused, violations, seconds } = measurement;
  const rate = Math.round(vms.length / seconds);
  console.log(`${title}: ${vms.length} requests on ${hosts.length} hosts`);
  console.log(`  ${placed} placed, ${refused} refused in ${seconds.toFixed(2)} s: ${rate} requests/s`);
  console.log(`  ${violations.length} violations`);
  for (const violation of violations.slice(0, SHOWN_VIOLATIONS)) console.log(`    ${violation}`);
}

const program = new Command('bench:huawei')
  .requiredOption('--data <folder>', 'holds PM_res.csv and VM_data_C1.csv to VM_data_C3.csv')
  .addOption(new Option('--strategy <name>').choices(['spread', 'pack']).default('spread'))
  .parse();
const { data, strategy } = program.opts<{ data: string; strategy: string }>();
// npm runs a script in the package's folder, and puts the caller's folder in INIT_CWD.
const runs = await readRuns(resolve(process.env.INIT_CWD ?? '.', data)).catch((error: Error) =>
  program.error(error.message, { exitCode: 2 }),
);

const cleanUps: Array<() => Promise<unknown>> = [];
try {
  const servers = await obtainServers((cleanUp) => cleanUps.unshift(cleanUp));
  for (const [title, dataset] of runs) {
    const measurement = await measure(dataset, strategy, servers);
    report(title, dataset, measurement);
    if (measurement.violations.length > 0) process.exitCode = 1;
  }
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
}
