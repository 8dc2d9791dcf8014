import { writeFile } from 'node:fs/promises';
import { chartOf } from './chart.ts';
import {
  antiAffinity,
  gpuTrees,
  newShapes,
  plain,
  preemption,
  refusals,
  sample,
  scanned,
  type Turn,
} from './decisions.ts';
import { alternate, atLeast, atMost, type Figure, median, shown } from './figure.ts';
import { startNova } from './peers/nova.ts';
import { workOf } from './work.ts';

const HOSTS = 10_000;
const SIZES = [1000, 3000, 10_000, 30_000, 100_000];
const ROUNDS = 7;
/** Enough for the compiler to settle; and turns enough for every shape to have its ranking. */
const [WARM_UP_SAMPLES, WARM_UP_TURNS] = [3, 200];

/** The median microseconds of each kind of decision. */
async function compare<Name extends string>(turns: Record<Name, Turn>): Promise<Record<Name, number>> {
  const entries = Object.entries<Turn>(turns);
  for (const [, turn] of entries) for (let count = 0; count < WARM_UP_TURNS; count++) turn();
  const sides = Object.fromEntries(entries.map(([name, turn]) => [name, () => sample(turn)]));
  await alternate(WARM_UP_SAMPLES, sides);
  const samples = Object.entries(await alternate(ROUNDS, sides));
  return Object.fromEntries(samples.map(([name, values]) => [name, median(values)])) as Record<Name, number>;
}

export async function* besideNova(): AsyncIterable<Figure> {
  const work = workOf({ hosts: HOSTS });
  const turn = plain(work);
  const nova = await startNova(work);
  try {
    const sides = { berth: () => sample(turn), nova: async () => 1000 * (await nova.decide()) };
    await alternate(WARM_UP_SAMPLES, sides);
    const { berth, nova: theirs } = await alternate(2 * ROUNDS, sides);
    const [ours, peer] = [median(berth), median(theirs)];
    yield atLeast(20_000, `Nova ${nova.version}'s loop against a decision`, peer, ours, 'µs');
  } finally {
    await nova.stop();
  }
}

export async function* bySize(chartFile: string | undefined): AsyncIterable<Figure> {
  const points = [];
  const smallest = plain(workOf({ hosts: SIZES[0] as number }));
  for (const hosts of SIZES) {
    const work = workOf({ hosts });
    const { small, engine } = await compare({ small: smallest, engine: plain(work) });
    points.push({ hosts, engine, scan: sample(scanned(work)) });
    if (hosts === SIZES.at(-1))
      yield atMost(2, 'A decision at 100,000 hosts against 1,000', engine, small, 'µs');
  }
  if (chartFile) await writeFile(chartFile, chartOf(points));
}

export async function* byKind(): AsyncIterable<Figure> {
  const work = workOf({ hosts: HOSTS });
  const [many, none] = [1000, 0].map((aggregates) => plain(workOf({ hosts: HOSTS, aggregates }))) as [
    Turn,
    Turn,
  ];
  const aggregates = await compare({ many, none });
  yield atMost(1.2, 'With 1,000 aggregates against none', aggregates.many, aggregates.none, 'µs');
  const usual = plain(work);
  const kinds = {
    'Anti-affinity': antiAffinity,
    '8-GPU trees': gpuTrees,
    'A refusal': refusals,
    Preemption: preemption,
  };
  for (const [name, prepare] of Object.entries(kinds)) {
    const costs = await compare({ kind: prepare(work), usual });
    yield atMost(10, `${name} against a plain decision`, costs.kind, costs.usual, 'µs');
  }
  const { fresh, scan } = await compare({ fresh: newShapes(work), scan: scanned(work) });
  const figure = atMost(1, 'A new shape against a plain scan', fresh, scan, 'µs');
  yield {
    ...figure,
    reached: `${figure.reached}, with ${shown(process.memoryUsage().arrayBuffers / 1e6)} MB of rankings`,
  };
}
