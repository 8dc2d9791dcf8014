import { setTimeout as delay } from 'node:timers/promises';
import { parseLogLine } from '../../../deploy/local/service-process.ts';
import type { Servers } from '../../integration/servers.ts';
import { type Figure, shown } from './figure.ts';
import { Side } from './sides.ts';
import { workOf } from './work.ts';

const SCHEDULERS = 4;
const PARTITIONS_EACH = 2;
const MOST_REJECTED = 0.05;

export async function* inContention(servers: Servers): AsyncIterable<Figure> {
  const work = workOf({ hosts: 1000, fullness: 0 });
  const side = new Side(servers, work);
  const numbers = (length: number): number[] => [...Array(length).keys()];
  try {
    await side.startBerth(SCHEDULERS);
    await untilSharedOut(side);
    await side.load(numbers(1000), (index) => ({
      type: 'provider.inventory',
      provider: `node-${index}`,
      baremetal: 'gold',
    }));
    yield await race(
      side,
      'on 1,000 equal bare-metal nodes',
      numbers(1000).map(() => ({ resources: { CUSTOM_GOLD: 1 } })),
    );
    await side.load([{ strategy: 'pack' }], (policy) => ({ type: 'policy.set', policy }));
    yield await race(
      side,
      'under pack',
      numbers(10_000).map((index) => work.shapes[index % work.shapes.length] as object),
    );
  } finally {
    await side.stop();
  }
}

async function untilSharedOut({ cell }: Side): Promise<void> {
  const shareOf = (lines: readonly string[]): unknown =>
    lines.map(parseLogLine).findLast(({ partitions }) => partitions)?.partitions;
  const schedulers = cell.services.filter(({ name }) => name === 'scheduler');
  while (
    !schedulers.every(({ lines }) => (shareOf(lines) as unknown[] | undefined)?.length === PARTITIONS_EACH)
  )
    await delay(100);
}

/** Throws unless all are placed. Each claim beyond one for each boot was rejected. */
async function race(side: Side, where: string, definitions: readonly object[]): Promise<Figure> {
  const claimsSoFar = async (): Promise<number> => (await side.cell.log.ends('claims'))[0] ?? 0;
  const before = await claimsSoFar();
  const boots = definitions.map((definition, index) => ({
    type: 'boot',
    workload: `${where} ${index}`,
    ...definition,
  }));
  await side.load(boots, (boot) => boot, 'placed');
  const share = 1 - boots.length / ((await claimsSoFar()) - before);
  return {
    measure: `Claims rejected with ${SCHEDULERS} schedulers ${where}`,
    reached: `${shown(100 * share)}%, all ${shown(boots.length)} placed`,
    target: `under ${100 * MOST_REJECTED}%`,
    met: share < MOST_REJECTED,
  };
}
