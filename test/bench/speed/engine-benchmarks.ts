import { writeFile } from 'node:fs/promises';
import { generateDataset } from '../datasets/synthetic.ts';
import { chartOf } from './chart.ts';
import {
  antiAffinity,
  fullScan,
  gpuTrees,
  newShapes,
  plainBoots,
  preemption,
  refusals,
  type Step,
  sample,
} from './decisions.ts';
import { startNova } from './peers/nova.ts';
import { alternate, atLeast, atMost, formatNumber, median, type ReportRow } from './report.ts';

const HOSTS = 10_000;
const SIZES = [1000, 3000, 10_000, 30_000, 100_000];
const TARGET_MICROSECONDS = 20;
const ROUNDS = 7;
/** Enough samples for the JIT compiler to warm up, and enough steps to cache a ranking for every shape. */
const [WARM_UP_SAMPLES, WARM_UP_STEPS] = [3, 200];

/** The median microseconds per decision for each kind of step. */
async function compare<Name extends string>(steps: Record<Name, Step>): Promise<Record<Name, number>> {
  const entries = Object.entries<Step>(steps);
  for (const [, step] of entries) for (let count = 0; count < WARM_UP_STEPS; count++) step();
  const variants = Object.fromEntries(entries.map(([name, step]) => [name, () => sample(step)]));
  await alternate(WARM_UP_SAMPLES, variants);
  const samples = Object.entries(await alternate(ROUNDS, variants));
  return Object.fromEntries(samples.map(([name, values]) => [name, median(values)])) as Record<Name, number>;
}

export async function* compareWithNova(): AsyncIterable<ReportRow> {
  const dataset = generateDataset({ hosts: HOSTS });
  const step = plainBoots(dataset);
  const nova = await startNova(dataset);
  try {
    const variants = { berth: () => sample(step), nova: async () => 1000 * (await nova.decide()) };
    await alternate(WARM_UP_SAMPLES, variants);
    const { berth, nova: theirs } = await alternate(2 * ROUNDS, variants);
    const [ours, peer] = [median(berth), median(theirs)];
    yield atLeast(20_000, `Nova ${nova.version}'s loop against a decision`, peer, ours, 'µs');
  } finally {
    await nova.stop();
  }
}

export async function* measureByFleetSize(chartFile: string | undefined): AsyncIterable<ReportRow> {
  const points = [];
  const smallest = plainBoots(generateDataset({ hosts: SIZES[0] as number }));
  for (const hosts of chartFile ? SIZES : [HOSTS, SIZES.at(-1) as number]) {
    const dataset = generateDataset({ hosts });
    const { small, engine } = await compare({ small: smallest, engine: plainBoots(dataset) });
    points.push({ hosts, engine, scan: sample(fullScan(dataset)) });
    if (hosts === HOSTS)
      yield {
        measure: 'A decision at 10,000 hosts',
        reached: `${formatNumber(engine)} µs`,
        target: `at most ${TARGET_MICROSECONDS} µs`,
        met: engine <= TARGET_MICROSECONDS,
      };
    if (hosts === SIZES.at(-1)) yield atMost(1.5, 'A decision at 100,000 hosts against 1,000', engine, small, 'µs');
  }
  if (chartFile) await writeFile(chartFile, chartOf(points));
}

export async function* measureByRequestKind(): AsyncIterable<ReportRow> {
  const dataset = generateDataset({ hosts: HOSTS });
  const [many, none] = [1000, 0].map((aggregates) => plainBoots(generateDataset({ hosts: HOSTS, aggregates }))) as [
    Step,
    Step,
  ];
  const aggregates = await compare({ many, none });
  yield atMost(1.2, 'With 1,000 aggregates against none', aggregates.many, aggregates.none, 'µs');
  const usual = plainBoots(dataset);
  const kinds = {
    'Anti-affinity': antiAffinity,
    '8-GPU trees': gpuTrees,
    'A refusal': refusals,
    Preemption: preemption,
  };
  for (const [name, prepare] of Object.entries(kinds)) {
    const costs = await compare({ kind: prepare(dataset), usual });
    yield atMost(10, `${name} against a plain decision`, costs.kind, costs.usual, 'µs');
  }
  const { fresh, scan } = await compare({ fresh: newShapes(dataset), scan: fullScan(dataset) });
  yield atMost(1, 'A new shape against a plain scan', fresh, scan, 'µs');
}
