import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { HistoryRunner } from './history/history.ts';
import { commitOneAtATime } from './history/one-at-a-time.ts';
import { CaseCounter } from './random/case-counter.ts';
import { type Feature, histories } from './random/events.ts';

/** For a longer search: HISTORY_SEED=7 HISTORY_RUNS=2000 */
const { HISTORY_SEED: seed, HISTORY_RUNS: numRuns } = z
  .object({ HISTORY_SEED: z.coerce.number().default(1), HISTORY_RUNS: z.coerce.number().default(36) })
  .parse(process.env);

/** The outcomes that the histories must produce. A notification is a result that answers no message. */
const OCCURRENCES = [
  'notification evicted preempted',
  'notification evicted host-down',
  'notification evicted over-capacity',
  'notification waiting start-failed',
  'notification refused timeout',
  'notification placed',
  'notification moving',
  'notification drained',
  'moving',
  'reservation',
];

test.for<[string, Feature[]]>([
  ['flat hosts', []],
  ['groups', ['groups']],
  ['a pool and devices', ['pool', 'devices']],
  ['trees that change, and NUMA nodes', ['devices', 'changing trees']],
  ['everything, and bare metal', ['groups', 'pool', 'devices', 'baremetal']],
])(
  'with %s, no history overloads a host, evicts or waits needlessly, fails to quiesce or leaks capacity',
  { timeout: numRuns * 5000 },
  async ([, features]) => {
    commitOneAtATime();
    const cases = new CaseCounter();
    const property = fc.asyncProperty(histories(features), async (events) => {
      const history = await HistoryRunner.start(cases);
      try {
        for (const event of events) await history.play(event);
        await history.quiesce();
        await history.releaseEverything();
      } finally {
        await history.stop();
      }
    });
    await fc.assert(property, { seed, numRuns });
    expect(cases.rarerThan(3, OCCURRENCES)).toEqual([]);
  },
);
