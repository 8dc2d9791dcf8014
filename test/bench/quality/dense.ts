// `npx tsx test/bench/quality/dense.ts --data DIR`: the FGD paper's experiment, through the services in the simulator.
import { join } from 'node:path';
import { startVirtualCluster } from '@berth/simulator';
import { Command } from 'commander';
import { bootOf, inventoryOf } from './dense/messages.ts';
import { Tally } from './dense/tally.ts';
import { arrivalsOf, type Node, readNodes, readTasks, type Task } from './dense/trace.ts';

export interface DenseOptions {
  readonly lists?: readonly string[];
  readonly strategies?: readonly string[];
  readonly seeds?: number;
}

export interface DenseFigures {
  readonly list: string;
  readonly strategy: string;
  /** The share of GPU capacity that was allocated, for each seed. */
  readonly percents: readonly number[];
  readonly meanPercent: number;
  readonly secondsPerRun: number;
}

/** Prints and returns the figures. `dataDirectory` holds the folder `alibaba-openb`. Rejects on any wrong answer. */
export async function runDense(dataDirectory: string, options: DenseOptions = {}): Promise<DenseFigures[]> {
  const { lists = ['default', 'gpuspec33'], strategies = ['dense', 'pack'], seeds = 10 } = options;
  const folder = join(dataDirectory, 'alibaba-openb');
  const nodes = await readNodes(folder);
  const table: DenseFigures[] = [];
  for (const list of lists) {
    const tasks = await readTasks(folder, list);
    for (const strategy of strategies) {
      const start = performance.now();
      const percents: number[] = [];
      for (let seed = 1; seed <= seeds; seed++)
        percents.push(await allocate(nodes, arrivalsOf(tasks, nodes, seed), strategy));
      const secondsPerRun = (performance.now() - start) / 1000 / seeds;
      const meanPercent = percents.reduce((sum, percent) => sum + percent) / seeds;
      const figures = { list, strategy, percents, meanPercent, secondsPerRun };
      console.log(describe(figures));
      table.push(figures);
    }
  }
  return table;
}

/** Offers each task after the answer to the one before. Gives the percentage of GPU capacity allocated. */
async function allocate(nodes: readonly Node[], tasks: readonly Task[], strategy: string): Promise<number> {
  const cluster = await startVirtualCluster();
  try {
    const setUp = [{ type: 'policy.set', policy: { strategy } }, ...nodes.map(inventoryOf)];
    const failure = (await cluster.sendTogether(setUp)).find(({ status }) => status !== 'applied');
    if (failure) throw new Error(`the fleet was not accepted: ${JSON.stringify(failure)}`);
    const tally = new Tally(nodes);
    for (const [index, task] of tasks.entries())
      tally.count(task, await cluster.sendOne(bootOf(task, `task-${index}`)));
    return tally.allocatedPercent;
  } finally {
    await cluster.stop();
  }
}

function describe({ list, strategy, percents, meanPercent, secondsPerRun }: DenseFigures): string {
  const range = `${Math.min(...percents).toFixed(2)} to ${Math.max(...percents).toFixed(2)}`;
  const runs = `${percents.length} seeds, ${secondsPerRun.toFixed(0)} s each`;
  return `Alibaba ${list}, ${strategy}: ${meanPercent.toFixed(2)}% of GPU capacity (${range}; ${runs})`;
}

if (process.argv[1] === import.meta.filename) {
  const program: Command = new Command('dense')
    .requiredOption('--data <folder>', 'holds the folder alibaba-openb')
    .option('--lists <names...>', 'default and gpuspec33 unless given')
    .option('--strategies <names...>', 'dense and pack unless given')
    .option('--seeds <count>', '10 unless given', (text) =>
      /^[1-9]\d*$/.test(text) ? Number(text) : program.error('--seeds must be a whole number from 1'),
    );
  const { data, ...options } = program.parse().opts<DenseOptions & { data: string }>();
  await runDense(data, options).catch((error: Error) => program.error(error.message));
}
