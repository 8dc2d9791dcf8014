// Measures the utilization that `dense` reaches, using the real services in the simulator.
import { join } from 'node:path';
import { startVirtualCluster } from '@berth/simulator';
import { arrivalsOf, nodeInventoryOf, readNodes, readTasks, taskBootOf } from '../datasets/alibaba.ts';
import { UsageTracker } from '../datasets/alibaba-check.ts';
import { hostInventoryOf, readDataset, type Size, vmBootOf } from '../datasets/huawei.ts';
import { type Answer, checkAnswers } from '../datasets/huawei-check.ts';
import type { ReportRow } from './batch-dataset.ts';

/** The minimum percentage of GPU capacity to allocate, by Alibaba task list. */
const TARGETS = { default: 95.6, gpuspec33: 94.8 };
const SEEDS = 10;
/** Too few hosts for any of the sequences, so that stranded capacity shows. Memory runs out first. */
const HUAWEI_HOSTS = 900;

export async function runAlibaba(dataDirectory: string, list: keyof typeof TARGETS): Promise<ReportRow> {
  const start = performance.now();
  const percents: number[] = [];
  for (let seed = 1; seed <= SEEDS; seed++) percents.push(await gpuPercent(dataDirectory, list, 'dense', seed));
  const secondsPerSeed = (performance.now() - start) / 1000 / SEEDS;
  const mean = percents.reduce((sum, percent) => sum + percent) / SEEDS;
  const packed = await gpuPercent(dataDirectory, list, 'pack', 1);
  return {
    reached: `${formatPercent(mean)} of GPU capacity`,
    target: `at least ${TARGETS[list]}%`,
    met: mean >= TARGETS[list],
    details: [
      `by seed: ${percents.map(formatPercent).join(', ')}; ${secondsPerSeed.toFixed(0)} s each`,
      `pack, on the first seed: ${formatPercent(packed)}`,
    ],
  };
}

export async function runHuawei(dataDirectory: string): Promise<ReportRow> {
  const gains: number[] = [];
  const details: string[] = [];
  for (const sequence of ['C1', 'C2', 'C3']) {
    const dense = await memoryPercent(dataDirectory, sequence, 'dense');
    const pack = await memoryPercent(dataDirectory, sequence, 'pack');
    gains.push(dense - pack);
    details.push(`${sequence}: dense ${formatPercent(dense)}, pack ${formatPercent(pack)}`);
  }
  const min = Math.min(...gains);
  return {
    reached: `at least ${min.toFixed(2)} points more of the memory than pack`,
    target: 'no less than pack',
    met: min >= 0,
    details,
  };
}

function formatPercent(percent: number): string {
  return `${percent.toFixed(2)}%`;
}

/** The FGD paper's experiment. Returns the percentage of GPU capacity allocated, and rejects on any wrong result. */
async function gpuPercent(dataDirectory: string, list: string, strategy: string, seed: number): Promise<number> {
  const folder = join(dataDirectory, 'alibaba-openb');
  const nodes = await readNodes(folder);
  const tasks = arrivalsOf(await readTasks(folder, list), nodes, seed);
  const boots = tasks.map((task, index) => taskBootOf(task, `task-${index}`));
  const answers = await sendSequentially(strategy, nodes.map(nodeInventoryOf), boots);
  const usage = new UsageTracker(nodes);
  for (const [index, task] of tasks.entries()) usage.check(task, answers[index] as Answer);
  return usage.allocatedPercent;
}

/** Huawei's flavors without their groups, on two-node NUMA hosts. Returns the percentage of memory allocated. */
async function memoryPercent(dataDirectory: string, sequence: string, strategy: string): Promise<number> {
  const whole = await readDataset(join(dataDirectory, 'huawei-topology'), sequence);
  const hosts = whole.hosts.slice(0, HUAWEI_HOSTS);
  const vms = whole.vms.map((vm) => ({ ...vm, group: undefined }));
  const answers = await sendSequentially(strategy, hosts.map(hostInventoryOf), vms.map(vmBootOf));
  const [violation] = checkAnswers({ hosts, vms }, answers).violations;
  if (violation) throw new Error(violation);
  const placed = vms.filter((_, index) => answers[index]?.status === 'placed');
  return (100 * gigabytesIn(placed)) / gigabytesIn(hosts.flatMap(({ nodes }) => nodes));
}

function gigabytesIn(sizes: readonly Size[]): number {
  return sizes.reduce((sum, { gigabytes }) => sum + gigabytes, 0);
}

/** Sets up a fleet in the simulator, and sends each boot after the previous boot's result. */
async function sendSequentially(
  strategy: string,
  inventories: readonly unknown[],
  boots: readonly unknown[],
): Promise<Answer[]> {
  const cluster = await startVirtualCluster();
  try {
    const setUp = [{ type: 'policy.set', policy: { strategy } }, ...inventories];
    const failure = (await cluster.sendTogether(setUp)).find(({ status }) => status !== 'applied');
    if (failure) throw new Error(`the fleet was not accepted: ${JSON.stringify(failure)}`);
    const answers: Answer[] = [];
    for (const boot of boots) answers.push(await cluster.sendOne(boot));
    return answers;
  } finally {
    await cluster.stop();
  }
}
