// How full `dense` gets a fleet, through the services in the simulator.
import { gpuPercent } from './dense/alibaba.ts';
import { memoryPercent } from './dense/huawei.ts';
import type { Figure } from './work.ts';

/** The least percentage of GPU capacity, by Alibaba's task list. */
const TARGETS = { default: 95.6, gpuspec33: 94.8 };
const SEEDS = 10;

export async function onAlibaba(dataDirectory: string, list: keyof typeof TARGETS): Promise<Figure> {
  const start = performance.now();
  const percents: number[] = [];
  for (let seed = 1; seed <= SEEDS; seed++)
    percents.push(await gpuPercent(dataDirectory, list, 'dense', seed));
  const secondsPerSeed = (performance.now() - start) / 1000 / SEEDS;
  const mean = percents.reduce((sum, percent) => sum + percent) / SEEDS;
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

export async function onHuawei(dataDirectory: string): Promise<Figure> {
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
