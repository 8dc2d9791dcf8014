import { expect, test } from 'vitest';
import { checkRuns } from './check.ts';
import { figuresOf } from './figures.ts';
import type { Job, Run } from './model.ts';
import { traceOf } from './trace.fixture.ts';

function runOf(job: Job, start: number, end = start + job.runTime): Run {
  return { job, start, end, nodes: [0], completed: end === start + job.runTime };
}

const TRACE = traceOf([4], {
  a: { user: 'a', cpus: 4, runTime: 100 },
  b: { user: 'b', cpus: 4, runTime: 100 },
  tiny: { user: 'c', submit: 200, runTime: 1 },
});
const [A, B, TINY] = TRACE.jobs;

test('the figures of a small schedule are those worked out by hand', () => {
  expect(figuresOf(TRACE, [runOf(A, 0), runOf(B, 100), runOf(TINY, 249)])).toEqual({
    utilization: 1,
    utilizationToEnd: 801 / 1000,
    meanWait: 149 / 3,
    p99Wait: 100,
    longestWait: 100,
    meanSlowdown: (1 + 2 + 5) / 3,
    neverStarted: 0,
    neverCompleted: 0,
    interruptedRuns: 0,
    // Each is due 2 CPUs for the first 100 s, and b all 4 for the next. The work of c is negligible.
    shares: [
      { user: 'b', share: 400 / 600 },
      { user: 'a', share: 400 / 200 },
    ],
  });
});

test('an interrupted run is no use of the fleet, and a job that never completes waits until the end', () => {
  expect(figuresOf(TRACE, [runOf(A, 0, 50), runOf(A, 50), runOf(B, 150, 200)])).toMatchObject({
    utilization: 0.5,
    meanWait: (50 + 200 + 0) / 3,
    neverStarted: 1,
    neverCompleted: 2,
    interruptedRuns: 2,
    shares: [{ user: 'b', share: 0 }, { user: 'a' }],
  });
});

test.each([
  ['job b overcommits node 0 at 99 s', [runOf(A, 0), runOf(B, 99)]],
  ['job tiny started before it arrived', [runOf(TINY, 199)]],
  ['job a was completed twice', [runOf(A, 0), runOf(A, 100)]],
  ['job a ended early', [{ ...runOf(A, 0), end: 50 }]],
  ['job a ran with 0 of its parts', [{ ...runOf(A, 0), nodes: [] }]],
])('the check finds that %s', (message, runs) => {
  expect(() => checkRuns(TRACE, runs)).toThrow(message);
});
