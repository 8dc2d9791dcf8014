// The FGD paper's experiment.
import { join } from 'node:path';
import type { Answer } from '../../recount.ts';
import { sendInTurn } from './in-turn.ts';
import { bootOf, inventoryOf } from './messages.ts';
import { Tally } from './tally.ts';
import { arrivalsOf, readNodes, readTasks } from './trace.ts';

/** The percentage of GPU capacity that ends up allocated. Rejects on any wrong answer. */
export async function gpuPercent(
  dataDirectory: string,
  list: string,
  strategy: string,
  seed: number,
): Promise<number> {
  const folder = join(dataDirectory, 'alibaba-openb');
  const nodes = await readNodes(folder);
  const tasks = arrivalsOf(await readTasks(folder, list), nodes, seed);
  const boots = tasks.map((task, index) => bootOf(task, `task-${index}`));
  const answers = await sendInTurn(strategy, nodes.map(inventoryOf), boots);
  const tally = new Tally(nodes);
  for (const [index, task] of tasks.entries()) tally.count(task, answers[index] as Answer);
  return tally.allocatedPercent;
}
