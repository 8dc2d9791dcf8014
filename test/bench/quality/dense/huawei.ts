// A workload without devices: Huawei's flavors, without their groups, on hosts with two NUMA nodes.
import { join } from 'node:path';
import { readDataset, type Size } from '../../dataset.ts';
import { bootOf, inventoryOf } from '../../messages.ts';
import { recount } from '../../recount.ts';
import { sendInTurn } from './in-turn.ts';

/** Too few for any of the sequences, so that what is stranded shows. Memory runs out first. */
const HOSTS = 900;

/** The percentage of memory that ends up allocated. Rejects on any wrong answer. */
export async function memoryPercent(
  dataDirectory: string,
  sequence: string,
  strategy: string,
): Promise<number> {
  const whole = await readDataset(join(dataDirectory, 'huawei-topology'), sequence);
  const hosts = whole.hosts.slice(0, HOSTS);
  const machines = whole.machines.map((machine) => ({ ...machine, group: undefined }));
  const answers = await sendInTurn(strategy, hosts.map(inventoryOf), machines.map(bootOf));
  const [violation] = recount({ hosts, machines }, answers).violations;
  if (violation) throw new Error(violation);
  const placed = machines.filter((_, index) => answers[index]?.status === 'placed');
  return (100 * gigabytesIn(placed)) / gigabytesIn(hosts.flatMap(({ nodes }) => nodes));
}

function gigabytesIn(sizes: readonly Size[]): number {
  return sizes.reduce((sum, { gigabytes }) => sum + gigabytes, 0);
}
