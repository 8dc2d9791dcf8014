// `npm run bench:replay -- LOG.swf`: replays a batch log through two baselines and Berth. Exits with 1 if Berth misses
// a target, and with 2 if the replay can't be made.
import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { sumOf } from '@berth/base';
import { Command, InvalidArgumentError, Option } from 'commander';
import table from 'text-table';
import { z } from 'zod';
import { FITS, replayBaseline } from './baselines.ts';
import { type BerthOptions, replayBerth } from './berth.ts';
import { checkRuns } from './check.ts';
import { type Figures, figuresOf, workOf } from './figures.ts';
import type { Run, Trace } from './model.ts';
import { parseMachines, parseSwf } from './swf.ts';
import { MEMORY_UNITS, type PreparedTrace, prepareTrace, type TraceOptions } from './trace.ts';

interface Options extends TraceOptions, BerthOptions {
  readonly machines?: string;
  readonly baselinesOnly?: boolean;
}

const MAX_SHOWN_IDS = 3;

const ROWS: Record<string, (figures: Figures) => string | number> = {
  'Utilization, first to last arrival': ({ utilization }) => percent(utilization),
  'Utilization, until the last job ends': ({ utilizationToEnd }) => percent(utilizationToEnd),
  'Mean wait, s': ({ meanWait }) => rounded(meanWait),
  '99th-percentile wait, s': ({ p99Wait }) => rounded(p99Wait),
  'Longest wait, s': ({ longestWait }) => rounded(longestWait),
  'Mean bounded slowdown': ({ meanSlowdown }) => meanSlowdown.toFixed(2),
  'Jobs never started': ({ neverStarted }) => neverStarted,
  'Jobs never completed': ({ neverCompleted }) => neverCompleted,
  'Runs interrupted': ({ interruptedRuns }) => interruptedRuns,
  "The worst tenant's share of its due": ({ shares }) => percent(shares[0].share),
  'That tenant': ({ shares }) => `${JSON.stringify(shares[0].user)} of ${shares.length}`,
};

const TARGETS: Record<string, (berth: Figures, easy: Figures) => boolean> = {
  "A mean wait of at most EASY's": (berth, easy) => Math.round(berth.meanWait) <= Math.round(easy.meanWait),
  "A utilization, first to last arrival, of at least EASY's": (berth, easy) =>
    Number.parseFloat(percent(berth.utilization)) >= Number.parseFloat(percent(easy.utilization)),
  'Every job completed': (berth) => berth.neverCompleted === 0,
};

const command: Command = new Command('bench:replay')
  .argument('<log>', 'a log in the Standard Workload Format, which may end in .gz')
  .option('--machines <file>', "the fleet; by default LOG.machines, or else the header's MaxNodes and MaxProcs")
  .option('--jobs <count>', 'replay only the first jobs', flag(z.coerce.number().int().positive()))
  .option('--load <factor>', 'divide the times between arrivals by this', flag(z.coerce.number().positive()))
  .addOption(new Option('--memory <unit>', 'what the requested memory means').choices(MEMORY_UNITS))
  .option(
    '--policy <json>',
    "settings of Berth's policy, besides those for best fit",
    flag(z.looseObject({}), JSON.parse),
  )
  .option('--no-preemptible', 'boot the jobs with preemptible: false')
  .option('--baselines-only', 'leave Berth out')
  .parse();

try {
  await compare(command.args[0], command.opts<Options>());
} catch (error) {
  command.error(`error: ${(error as Error).message}`, { exitCode: 2 });
}

async function compare(log: string, options: Options): Promise<void> {
  const trace = readTrace(log, options);
  describe(trace);
  const [fcfs, easy] = [bestBaseline(trace, 'FCFS', false), bestBaseline(trace, 'EASY', true)];
  const berth = options.baselinesOnly ? undefined : checked(trace, 'Berth', await replayBerth(trace, options));
  const columns = berth ? [fcfs, easy, berth] : [fcfs, easy];
  const rows = Object.entries(ROWS).map(([name, cellOf]) => [name, ...columns.map(cellOf)]);
  console.log(`\n${table([['', ...columns.map(({ name }) => name)], ...rows], { align: ['l', 'r', 'r', 'r'] })}\n`);
  if (!berth) return;
  for (const [target, isMet] of Object.entries(TARGETS)) {
    console.log(`${target}: ${isMet(berth, easy) ? 'met' : 'MISSED'}`);
    if (!isMet(berth, easy)) process.exitCode = 1;
  }
}

function readTrace(log: string, options: Options): PreparedTrace {
  const { records, nodes: inHeader } = parseSwf(readText(log), log);
  const beside = `${log.replace(/\.gz$/, '')}.machines`;
  const machines = options.machines ?? (existsSync(pathOf(beside)) ? beside : undefined);
  const nodes = machines === undefined ? inHeader : parseMachines(readText(machines), machines);
  if (!nodes) throw new Error(`${log} has no MaxNodes or MaxProcs header, and there is no ${beside}; use --machines`);
  return prepareTrace(records, nodes, options);
}

function readText(file: string): string {
  const bytes = readFileSync(pathOf(file));
  return String(file.endsWith('.gz') ? gunzipSync(bytes) : bytes);
}

/** npm runs a script in the package's folder, and puts the caller's folder in INIT_CWD. */
function pathOf(file: string): string {
  return resolve(process.env.INIT_CWD ?? '.', file);
}

function describe({ nodes, jobs, memory, notes }: PreparedTrace): void {
  for (const [note, ids] of notes) {
    const examples = ids.slice(0, MAX_SHOWN_IDS).map((id) => JSON.stringify(id));
    console.log(`Jobs ${note}: ${rounded(ids.length)}, starting with ${examples.join(', ')}`);
  }
  if (jobs.length === 0) throw new Error('the log has no job that can be replayed');
  const [cpus, seconds] = [sumOf(nodes, (node) => node.cpus), jobs[jobs.length - 1].submit];
  const users = new Set(jobs.map(({ user }) => user)).size;
  console.log(`Replaying ${rounded(jobs.length)} jobs of ${users} users on ${nodes.length} nodes with ${cpus} CPUs`);
  const offered = seconds > 0 ? `, and offer ${percent(sumOf(jobs, workOf) / (cpus * seconds))} of its CPU time` : '';
  console.log(`They arrive over ${(seconds / 86_400).toFixed(1)} days${offered}. Memory: ${memory}`);
}

/** With the choice of nodes that gives it the lower mean wait. */
function bestBaseline(trace: Trace, name: string, backfill: boolean): Figures & { name: string } {
  const all = FITS.map((fit) => checked(trace, `${name}, ${fit}`, replayBaseline(trace, { backfill, fit })));
  return all.sort((a, b) => a.meanWait - b.meanWait)[0];
}

function checked(trace: Trace, name: string, runs: readonly Run[]): Figures & { name: string } {
  try {
    checkRuns(trace, runs);
  } catch (cause) {
    throw new Error(`${name}: ${(cause as Error).message}`, { cause });
  }
  return { name, ...figuresOf(trace, runs) };
}

function flag<Value>(schema: z.ZodType<Value>, decode = (text: string): unknown => text): (text: string) => Value {
  return (text) => {
    try {
      return schema.parse(decode(text));
    } catch (error) {
      throw new InvalidArgumentError(error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message);
    }
  };
}

function percent(share: number): string {
  return `${(100 * share).toFixed(2)}%`;
}

function rounded(value: number): string {
  return Math.round(value).toLocaleString('en');
}
