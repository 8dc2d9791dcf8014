import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { Dice } from '../../peers/dice.ts';
import { readRows, wholeNumber } from '../csv.ts';
import { place } from './place.ts';
import { hostsUsed, sum } from './recount.ts';
import type { Amounts, Figure, Work } from './work.ts';

const MOST_HOSTS = 1045;
const SETTINGS = { solver: 'milp', strategy: 'pack', solverBudgetMs: 2000 } as const;

const knownRow = z.object({ file: z.string(), optimum: wholeNumber, best_published_heuristic: wholeNumber });

/** Instances with known optima, each on as many equal hosts as it has items. */
export async function runVectorPacking(dataDirectory: string): Promise<Figure> {
  const folder = join(dataDirectory, 'vector-packing');
  const known = await readRows(join(folder, 'known.csv'), knownRow);
  const details: string[] = [];
  let total = 0;
  for (const { file, optimum } of known) {
    const work = workOf(await readFile(join(folder, file), 'utf8'));
    const { hosts, elapsedMs } = await place(work, SETTINGS);
    const used = hostsUsed(work, hosts);
    total += used;
    details.push(`${file}: ${used} hosts, optimum ${optimum}, ${elapsedMs.toFixed(0)} ms`);
  }
  const [optimum, published] = [
    known.map((row) => row.optimum),
    known.map((row) => row.best_published_heuristic),
  ];
  return {
    reached: `${total} hosts (optimum ${sum(optimum)}, best published heuristics ${sum(published)})`,
    target: `at most ${MOST_HOSTS}`,
    met: total <= MOST_HOSTS,
    details,
  };
}

/** The lines are: the dimensions, the capacities, the number of item lines, then sizes and a count on each. */
function workOf(text: string): Work {
  const [, capacities = [], , ...items] = text
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/).map(Number));
  const sizes = items.flatMap((item) =>
    new Array<Amounts>(item.at(-1) ?? 0).fill(amountsOf(item.slice(0, -1))),
  );
  // Some files list their items bin by bin, which would give the optimum away.
  const tasks = new Dice(1).shuffle(sizes).map((resources, index) => ({ name: `item-${index}`, resources }));
  return {
    tasks,
    machines: tasks.map((_, index) => ({ name: `bin-${index}`, capacity: amountsOf(capacities) })),
  };
}

function amountsOf(sizes: readonly number[]): Amounts {
  return Object.fromEntries(sizes.flatMap((size, dimension) => (size > 0 ? [[`D${dimension}`, size]] : [])));
}
