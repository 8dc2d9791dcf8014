// `npm run bench:agent`: the time from a boot to a running process, and what an idle agent costs.
import { randomUUID } from 'node:crypto';
import { chmod, mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { type Berth, connect } from '@berth/client/library';
import { Command } from 'commander';
import { execa } from 'execa';
import type { SupervisedProcess } from '../../deploy/local/child-process.ts';
import { BERTH_COMMAND, parseLogLine, startService } from '../../deploy/local/service-process.ts';
import { ProcessHost } from '../harness/process-host.ts';
import { RunningCell } from '../harness/running-cell.ts';
import { type Defer, obtainServers } from '../integration/shared-servers.ts';

const WARM_UP = 10;
const IDLE_JOBS = 3;
const TICKS_PER_SECOND = 100;
/** The job's first act is to print the time, in milliseconds. */
const PRINT_TIME = ['date', '+%s%3N'];

const { embedded, boots, idleSeconds } = new Command()
  .option('--embedded', 'measure berth up, instead of the services on Kafka and Redis')
  .option('--boots <number>', 'for each row', Number, 100)
  .option('--idle-seconds <number>', 'for how long the idle agent is watched', Number, 120)
  .parse()
  .opts<{ embedded?: boolean; boots: number; idleSeconds: number }>();

async function startCell(folder: string, defer: Defer): Promise<string> {
  const flags = ['--port=0', `--data-dir=${folder}/cell`];
  let gateway: SupervisedProcess;
  if (embedded) gateway = startService(['up', ...flags]);
  else {
    const cell = new RunningCell(await obtainServers(defer));
    defer(() => cell.stop());
    await cell.start();
    await cell.stopClient();
    gateway = cell.launch('gateway', ...flags);
  }
  defer(() => gateway.stop());
  await gateway.ready;
  return String(gateway.lines.map(parseLogLine).find((entry) => entry.url)?.url);
}

/** `send` boots a workload that runs `PRINT_TIME`, or does what the row is compared with and gives no time. */
async function timesOf(send: (workload: string) => Promise<unknown>, host?: ProcessHost): Promise<object> {
  const times: number[] = [];
  while (times.length < WARM_UP + boots) {
    const [workload, sent] = [randomUUID().slice(0, 8), Date.now()];
    await send(workload);
    const answered = Date.now();
    await delay(200);
    times.push((host ? await printedTime(host, workload) : answered) - sent);
  }
  const sorted = times.slice(WARM_UP).sort((a, b) => a - b);
  const at = (share: number): number | undefined => sorted[Math.ceil(share * sorted.length) - 1];
  return { 'first, ms': times[0], 'median, ms': at(0.5), 'p90, ms': at(0.9), 'slowest, ms': at(1) };
}

async function printedTime({ folder }: ProcessHost, workload: string): Promise<number> {
  for (let tries = 0; tries < 500; tries++, await delay(20)) {
    const name = (await readdir(`${folder}/agent/logs`).catch(() => [])).find((each) => each.includes(workload));
    const text = name && (await readFile(`${folder}/agent/logs/${name}`, 'utf8'));
    if (text) return Number(text);
  }
  throw new Error(`${workload} did not run`);
}

/** Its CPU time includes that of the programs that it has run, such as `df`. */
async function idleCost(berth: Berth, { pid }: SupervisedProcess): Promise<object> {
  const ticks = async (): Promise<number> =>
    (await readFile(`/proc/${pid}/stat`, 'utf8'))
      .split(' ')
      .slice(13, 17)
      .reduce((sum, field) => sum + Number(field), 0);
  await berth.command({ type: 'policy.set', policy: { evacuateAfterSeconds: 300 } });
  await berth.boot({ workload: 'idle', count: IDLE_JOBS, resources: { VCPU: 1 }, spec: { command: ['sleep', '1d'] } });
  await delay(2000);
  const before = await ticks();
  await delay(idleSeconds * 1000);
  const percent = (100 * ((await ticks()) - before)) / TICKS_PER_SECOND / idleSeconds;
  const status = await readFile(`/proc/${pid}/status`, 'utf8');
  const megabytes = (field: string): number =>
    Math.round(Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1024);
  return {
    '% of a core': Number(percent.toFixed(2)),
    'resident MB': megabytes('VmRSS'),
    'peak MB': megabytes('VmHWM'),
  };
}

const cleanUps: Array<() => Promise<unknown>> = [];
const defer: Defer = (cleanUp) => cleanUps.unshift(cleanUp);
try {
  const folder = await mkdtemp(`${tmpdir()}/berth-agent-`);
  defer(() => rm(folder, { recursive: true }));
  await chmod(folder, 0o711);
  const url = await startCell(folder, defer);
  const [berth, host] = [await connect({ url }), new ProcessHost('h1', folder, url)];
  defer(() => host.powerOff(false));
  const agent = await host.startAgent();
  await agent.ready;
  const boot = (workload: string): Promise<unknown> =>
    berth.boot({ workload, resources: { VCPU: 1, MEMORY_MB: 64 }, spec: { command: PRINT_TIME } });
  const cli = (...words: string[]): Promise<unknown> => execa(process.execPath, [BERTH_COMMAND, ...words]);
  console.table({
    'a request, until its process runs': await timesOf(boot, host),
    'a request, until it is answered': await timesOf(boot),
    'berth boot, until its process runs': await timesOf(
      (workload) => cli('boot', workload, `--url=${url}`, '--cpus=1', '--memory=64M', '--', ...PRINT_TIME),
      host,
    ),
    'berth --version': await timesOf(() => cli('--version')),
  });
  console.table({ 'an idle agent': await idleCost(berth, agent) });
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
}
