import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { History } from './history/history.ts';
import { commitOneAtATime } from './history/one-at-a-time.ts';
import { type Feature, histories } from './random/events.ts';
import { Tally } from './tally.ts';

/** For a longer search: HISTORY_SEED=7 HISTORY_RUNS=2000 */
const { HISTORY_SEED: seed, HISTORY_RUNS: numRuns } = z
  .object({ HISTORY_SEED: z.coerce.number().default(1), HISTORY_RUNS: z.coerce.number().default(30) })
  .parse(process.env);

const OCCURRENCES = [
  'later evicted preempted',
  'later evicted host-down',
  'later evicted over-capacity',
  'later waiting start-failed',
  'later refused timeout',
  'later placed',
  'later moving',
  'later drained',
  'moving',
  'room held',
];

test.for<[string, Feature[]]>([
  ['flat hosts', []],
  ['groups', ['groups']],
  ['a pool and devices', ['pool', 'devices']],
  ['everything, and bare metal', ['groups', 'pool', 'devices', 'metal']],
])(
  'with %s, no history overloads a host, evicts or waits needlessly, keeps Berth busy or leaks',
  { timeout: numRuns * 5000 },
  async ([, features]) => {
    commitOneAtATime();
    const tally = new Tally();
    const property = fc.asyncProperty(histories(features), async (events) => {
      const history = await History.start(tally);
      try {
        for (const event of events) await history.play(event);
        await history.comeToRest();
        await history.releaseEverything();
      } finally {
        await history.stop();
      }
    });
    await fc.assert(property, { seed, numRuns });
    expect(tally.rarerThan(3, OCCURRENCES)).toEqual([]);
  },
);
