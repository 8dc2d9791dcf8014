import { expect, test } from 'vitest';
import { replayBerth } from './berth.ts';
import { traceOf } from './trace.fixture.ts';

test('Berth starts a job at the instant that the one before ends, early or at its limit', async () => {
  const gang = { parts: 2, cpus: 4 };
  const trace = traceOf([4, 4], {
    early: { ...gang, runTime: 1000, limit: 5000 },
    atLimit: { ...gang, submit: 10, runTime: 700 },
    last: { ...gang, submit: 20, runTime: 5 },
  });
  const runs = await replayBerth(trace, { preemptible: false });
  expect(
    runs.map(({ job, start, end, nodes, completed }) => [job.id, start, end, nodes.toSorted(), completed]),
  ).toEqual([
    ['early', 0, 1000, [0, 1], true],
    ['atLimit', 1000, 1700, [0, 1], true],
    ['last', 1700, 1705, [0, 1], true],
  ]);
});

test('the replay ends although Berth never starts a job', async () => {
  const trace = traceOf([4], { job: { runTime: 10 } });
  expect(await replayBerth(trace, { policy: { newProviders: 'disabled' } })).toEqual([]);
});

test('a policy that Berth refuses ends the replay with its reason', async () => {
  const trace = traceOf([4], { job: { runTime: 10 } });
  await expect(replayBerth(trace, { policy: { strategy: 'tight' } })).rejects.toThrow('strategy');
});
