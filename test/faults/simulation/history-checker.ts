import { canonicalJson } from '@berth/api';
import { type Clock, runAtOnce } from '@berth/base';
import type { HistoryLine } from '@berth/state';
import type { Log } from '@berth/transport';
import { at, readToEnd } from '../../../packages/transport/src/testing/records.fixture.ts';
import { summarizeUsage, usageBetween } from '../../../services/gateway/src/archive/usage-totals.ts';
import { usageFromLedger } from '../../harness/usage-from-ledger.ts';
import type { RunRecorder } from './run-recorder.ts';

/** After a run, usage must equal the ledger's own sum, and the history must have each eviction once. */
export async function checkHistory(log: Log, clock: Clock, recorder: RunRecorder): Promise<void> {
  const valuesOf = async (topic: 'history' | 'usage' | 'results', partition = 0): Promise<Buffer[]> =>
    (await readToEnd(log, at(topic, 0, partition))).flatMap(({ value }) => value ?? []);
  const now = clock.now();
  const lines = Buffer.concat(await valuesOf('usage'));
  const block = { from: 0, to: now, lines: () => lines, summary: () => summarizeUsage(lines, undefined, 0) };
  const ledger = await readToEnd(log, at('ledger', 0));
  const start = Date.parse(runAtOnce(usageBetween({ blocks: [block], since: 0 }, {}, now)).from);
  for (const from of [start, start + 1777]) {
    const { items } = runAtOnce(
      usageBetween({ blocks: [block], since: 0 }, { from: new Date(from).toISOString() }, now),
    );
    const [recorded, summed] = [items, usageFromLedger(ledger, Math.min(from, now), now)].map(canonicalJson);
    if (recorded !== summed) recorder.fail('usage', `it is ${recorded}, and the ledger gives ${summed}`);
  }

  const events: HistoryLine[] = (await valuesOf('history')).flatMap((value) =>
    String(value)
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  );
  const results: Buffer[] = [];
  for (const partition of (await log.endOffsets('results')).keys())
    results.push(...(await valuesOf('results', partition)));
  const told = results.filter((value) => JSON.parse(String(value)).status === 'evicted').length;
  const recorded = events.filter(({ type }) => type === 'evicted').length;
  if (told !== recorded) recorder.fail('history', `it has ${recorded} evictions, and owners were told of ${told}`);
  if (events.some(({ time }, index) => time < (events[index - 1]?.time ?? time)))
    recorder.fail('history', 'its time runs backwards');
}
