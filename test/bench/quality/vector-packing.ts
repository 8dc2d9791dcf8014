import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { Rng } from '../../harness/rng.ts';
import { readRows, wholeNumber } from '../datasets/csv.ts';
import { type Amounts, type BatchDataset, hostsUsed, type ReportRow, sum } from './batch-dataset.ts';
import { placeBatch } from './place-batch.ts';

const MAX_HOSTS = 1045;
const SETTINGS = { solver: 'milp', strategy: 'pack', solverBudgetMs: 2000 } as const;

const knownRow = z.object({ file: z.string(), optimum: wholeNumber, best_published_heuristic: wholeNumber });

/** Vector bin packing instances with known optima, each with as many identical hosts as it has items. */
export async function runVectorPacking(dataDirectory: string): Promise<ReportRow> {
  const folder = join(dataDirectory, 'vector-packing');
  const known = await readRows(join(folder, 'known.csv'), knownRow);
  const details: string[] = [];
  let total = 0;
  for (const { file, optimum } of known) {
    const dataset = parseDataset(await readFile(join(folder, file), 'utf8'));
    const { hosts, elapsedMs } = await placeBatch(dataset, SETTINGS);
    const used = hostsUsed(dataset, hosts);
    total += used;
    details.push(`${file}: ${used} hosts, optimum ${optimum}, ${elapsedMs.toFixed(0)} ms`);
  }
  const [optimum, published] = [known.map((row) => row.optimum), known.map((row) => row.best_published_heuristic)];
  return {
    reached: `${total} hosts (optimum ${sum(optimum)}, best published heuristics ${sum(published)})`,
    target: `at most ${MAX_HOSTS}`,
    met: total <= MAX_HOSTS,
    details,
  };
}

/** The file's lines are: dimensions, capacities, number of item lines, then one line of sizes and a count per item. */
function parseDataset(text: string): BatchDataset {
  const [, capacities = [], , ...items] = text
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/).map(Number));
  const sizes = items.flatMap((item) => new Array<Amounts>(item.at(-1) ?? 0).fill(amountsOf(item.slice(0, -1))));
  // Some files list their items bin by bin, which would give the optimum away.
  const tasks = new Rng(1).shuffle(sizes).map((resources, index) => ({ name: `item-${index}`, resources }));
  return {
    tasks,
    machines: tasks.map((_, index) => ({ name: `bin-${index}`, capacity: amountsOf(capacities) })),
  };
}

function amountsOf(sizes: readonly number[]): Amounts {
  return Object.fromEntries(sizes.flatMap((size, dimension) => (size > 0 ? [[`D${dimension}`, size]] : [])));
}
