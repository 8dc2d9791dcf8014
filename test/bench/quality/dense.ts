// `npx tsx test/bench/quality/dense.ts --data DIR`: how full `dense` gets a fleet, through the services in the simulator.
import { Command, Option } from 'commander';
import { gpuPercent } from './dense/alibaba.ts';
import { memoryPercent } from './dense/huawei.ts';

/** The least percentage of GPU capacity, by Alibaba's task list. */
const TARGETS = { default: 95.6, gpuspec33: 94.8 };
const SEEDS = 10;
const WORKS = ['default', 'gpuspec33', 'huawei'] as const;

export interface DenseFigure {
  readonly reached: string;
  readonly target: string;
  readonly met: boolean;
  readonly details: readonly string[];
}

/** One row of figures. `dataDirectory` holds `alibaba-openb` and `huawei-topology`. Rejects on any wrong answer. */
export function runDense(
  dataDirectory: string,
  work: (typeof WORKS)[number],
  seeds = SEEDS,
): Promise<DenseFigure> {
  return work === 'huawei' ? onHuawei(dataDirectory) : onAlibaba(dataDirectory, work, seeds);
}

async function onAlibaba(
  dataDirectory: string,
  list: keyof typeof TARGETS,
  seeds: number,
): Promise<DenseFigure> {
  const start = performance.now();
  const percents: number[] = [];
  for (let seed = 1; seed <= seeds; seed++)
    percents.push(await gpuPercent(dataDirectory, list, 'dense', seed));
  const secondsPerSeed = (performance.now() - start) / 1000 / seeds;
  const mean = percents.reduce((sum, percent) => sum + percent) / seeds;
  const packed = await gpuPercent(dataDirectory, list, 'pack', 1);
  return {
    reached: `${show(mean)} of GPU capacity`,
    target: `at least ${TARGETS[list]}%`,
    met: mean >= TARGETS[list],
    details: [
      `by seed: ${percents.map(show).join(', ')}; ${secondsPerSeed.toFixed(0)} s each`,
      `pack, on the first seed: ${show(packed)}`,
    ],
  };
}

async function onHuawei(dataDirectory: string): Promise<DenseFigure> {
  const gains: number[] = [];
  const details: string[] = [];
  for (const sequence of ['C1', 'C2', 'C3']) {
    const dense = await memoryPercent(dataDirectory, sequence, 'dense');
    const pack = await memoryPercent(dataDirectory, sequence, 'pack');
    gains.push(dense - pack);
    details.push(`${sequence}: dense ${show(dense)}, pack ${show(pack)}`);
  }
  const least = Math.min(...gains);
  return {
    reached: `at least ${least.toFixed(2)} points more of the memory than pack`,
    target: 'no less than pack',
    met: least >= 0,
    details,
  };
}

function show(percent: number): string {
  return `${percent.toFixed(2)}%`;
}

if (process.argv[1] === import.meta.filename) {
  const program: Command = new Command('dense')
    .requiredOption('--data <directory>', 'holds alibaba-openb/ and huawei-topology/')
    .addOption(new Option('--rows <names...>', 'the rows to run').choices(WORKS).default(WORKS))
    .option('--seeds <count>', `${SEEDS} unless given`, (text) =>
      /^[1-9]\d*$/.test(text) ? Number(text) : program.error('--seeds must be a whole number from 1'),
    );
  const { data, rows, seeds } = program.parse().opts<{ data: string; rows: typeof WORKS; seeds?: number }>();
  for (const row of rows) {
    const figure = await runDense(data, row, seeds).catch((error: Error) => program.error(error.message));
    console.log(`${row}: ${figure.reached}; target: ${figure.target}; ${figure.met ? 'met' : 'MISSED'}`);
    for (const detail of figure.details) console.log(`  ${detail}`);
    if (!figure.met) process.exitCode = 1;
  }
}
