import { setTimeout as delay } from 'node:timers/promises';
import { parseLogLine } from '../../../deploy/local/service-process.ts';
import type { Servers } from '../../integration/servers.ts';
import { generateDataset } from '../datasets/synthetic.ts';
import { formatNumber, type ReportRow } from './report.ts';
import { SystemUnderTest } from './system-under-test.ts';

const SCHEDULERS = 4;
const PARTITIONS_EACH = 2;
const MAX_REJECTED = 0.05;

export async function* measureContention(servers: Servers): AsyncIterable<ReportRow> {
  const dataset = generateDataset({ hosts: 1000, utilization: 0 });
  const system = new SystemUnderTest(servers, dataset);
  const numbers = (length: number): number[] => [...Array(length).keys()];
  try {
    await system.startBerth(SCHEDULERS);
    await untilPartitionsAssigned(system);
    await system.load(numbers(1000), (index) => ({
      type: 'provider.inventory',
      provider: `node-${index}`,
      baremetal: 'gold',
    }));
    yield await measureConflicts(
      system,
      'on 1,000 equal bare-metal nodes',
      numbers(1000).map(() => ({ resources: { CUSTOM_GOLD: 1 } })),
    );
    await system.load([{ strategy: 'pack' }], (policy) => ({ type: 'policy.set', policy }));
    yield await measureConflicts(
      system,
      'under pack',
      numbers(10_000).map((index) => dataset.shapes[index % dataset.shapes.length] as object),
    );
  } finally {
    await system.stop();
  }
}

async function untilPartitionsAssigned({ cell }: SystemUnderTest): Promise<void> {
  const partitionsIn = (lines: readonly string[]): unknown =>
    lines.map(parseLogLine).findLast(({ partitions }) => partitions)?.partitions;
  const schedulers = cell.services.filter(({ name }) => name === 'scheduler');
  while (!schedulers.every(({ lines }) => (partitionsIn(lines) as unknown[] | undefined)?.length === PARTITIONS_EACH))
    await delay(100);
}

/** Throws unless all boots are placed. Every claim beyond one per boot was a conflict. */
async function measureConflicts(
  system: SystemUnderTest,
  where: string,
  definitions: readonly object[],
): Promise<ReportRow> {
  const claimsSoFar = async (): Promise<number> => (await system.cell.log.endOffsets('claims'))[0] ?? 0;
  const before = await claimsSoFar();
  const boots = definitions.map((definition, index) => ({
    type: 'boot',
    workload: `${where} ${index}`,
    ...definition,
  }));
  await system.load(boots, (boot) => boot, 'placed');
  const share = 1 - boots.length / ((await claimsSoFar()) - before);
  return {
    measure: `Claims rejected with ${SCHEDULERS} schedulers ${where}`,
    reached: `${formatNumber(100 * share)}%, all ${formatNumber(boots.length)} placed`,
    target: `under ${100 * MAX_REJECTED}%`,
    met: share < MAX_REJECTED,
  };
}
