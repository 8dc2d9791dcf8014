import { recordOf } from '@berth/client';
import type { Result } from '@berth/contracts';
import { eventsIn, type Log, type Slice, Tail } from '@berth/log';
import { Bell, type Context } from '@berth/runtime';

/** Long enough to watch a drain happen. */
const START_MS = 2000;

/** Reports each instance as started a moment after it is placed or sent on a move, as its host's agent would. */
export function standInForAgents(log: Log, context: Context): Promise<void> {
  const pause = new Bell(context.clock);
  async function onSlices(slices: readonly Slice[]): Promise<void> {
    const reports = slices.flatMap(eventsIn).flatMap(({ value }) => startReports(value as Result));
    if (reports.length === 0) return;
    await pause.wait(context.signal, START_MS);
    await log.append(reports.map(recordOf));
  }
  return new Tail({ log, topic: 'results', onSlices, onReached() {}, onLost() {} }, context).run();
}

function startReports({ workload, placements = [], moves = [], dryRun }: Result): object[] {
  if (dryRun) return [];
  return [
    ...placements.map(({ host, instance, claim }) => ({ provider: host, workload, instance, claim })),
    ...moves.map(({ to, workload, instance, claim }) => ({ provider: to, workload, instance, claim })),
  ].map((report) => ({ type: 'instance.started', ...report }));
}
