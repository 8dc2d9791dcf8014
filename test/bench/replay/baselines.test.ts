import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FITS, replayBaseline } from './baselines.ts';
import { checkRuns } from './check.ts';
import type { Trace } from './model.ts';
import { startsOf, traceOf } from './trace.fixture.ts';

const fcfs = (trace: Trace): Record<string, number> =>
  startsOf(replayBaseline(trace, { backfill: false, fit: 'first fit' }));
const easy = (trace: Trace): Record<string, number> =>
  startsOf(replayBaseline(trace, { backfill: true, fit: 'first fit' }));

const BLOCKED = { first: { cpus: 4, runTime: 100 }, head: { cpus: 6, runTime: 50 } };

test('FCFS lets no job pass the head of the queue', () => {
  expect(fcfs(traceOf([8], { ...BLOCKED, short: { runTime: 10 } }))).toEqual({ first: 0, head: 100, short: 100 });
});

test.each([
  [100, 0],
  [101, 150],
])('under EASY, a job with a limit of %i s that takes what the head needs at 100 s starts at %i s', (limit, later) => {
  expect(easy(traceOf([8], { ...BLOCKED, later: { cpus: 4, runTime: 10, limit } }))).toEqual({
    first: 0,
    head: 100,
    later,
  });
});

test('EASY gives what the head leaves spare to long jobs only once', () => {
  const long = { cpus: 2, runTime: 500 };
  expect(easy(traceOf([8], { ...BLOCKED, a: long, b: long }))).toEqual({ first: 0, head: 100, a: 0, b: 150 });
});

test('EASY plans with limits, not with run times', () => {
  const first = { cpus: 4, runTime: 10, limit: 100 };
  const trace = traceOf([8], { ...BLOCKED, first, later: { cpus: 4, runTime: 80 } });
  expect(easy(trace)).toEqual({ first: 0, head: 80, later: 0 });
});

test('EASY protects only the head', () => {
  const trace = traceOf([8], { ...BLOCKED, second: { cpus: 8, runTime: 10 }, long: { cpus: 2, runTime: 500 } });
  expect(easy(trace)).toEqual({ first: 0, head: 100, second: 500, long: 0 });
});

test('EASY counts every job whose limit ends at the shadow time', () => {
  const half = { cpus: 3, runTime: 100 };
  const trace = traceOf([8], { a: half, b: half, head: { cpus: 5, runTime: 10 }, long: { cpus: 2, runTime: 500 } });
  expect(easy(trace)).toEqual({ a: 0, b: 0, head: 100, long: 0 });
});

test("EASY puts a long job on a node that the head doesn't need", () => {
  const trace = traceOf([8, 4], { ...BLOCKED, long: { cpus: 4, runTime: 500 } });
  expect(replayBaseline(trace, { backfill: true, fit: 'first fit' })[1]).toMatchObject({ start: 0, nodes: [1] });
});

test("EASY protects the head's memory", () => {
  const trace = traceOf([{ cpus: 8, memoryMb: 10 }], {
    first: { memoryMb: 5, runTime: 100 },
    head: { memoryMb: 8, runTime: 50 },
    large: { memoryMb: 3, runTime: 500 },
    small: { memoryMb: 2, runTime: 500 },
  });
  expect(easy(trace)).toEqual({ first: 0, head: 100, large: 150, small: 0 });
});

test('a gang starts whole, and takes nothing until it can', () => {
  const trace = traceOf([4, 4], {
    first: { cpus: 4, runTime: 100 },
    head: { parts: 2, cpus: 3, runTime: 50 },
    gang: { parts: 2, runTime: 500 },
    single: { runTime: 500 },
  });
  expect(easy(trace)).toEqual({ first: 0, head: 100, gang: 150, single: 0 });
});

test('best fit keeps the large node free where first fit does not', () => {
  const trace = traceOf([8, 2], { small: { cpus: 2, runTime: 100 }, large: { cpus: 8, runTime: 10 } });
  expect(FITS.map((fit) => startsOf(replayBaseline(trace, { backfill: false, fit })).large)).toEqual([100, 0]);
});

test('both baselines complete every job of a random trace, and overcommit no node', () => {
  const upTo = (max: number): fc.Arbitrary<number> => fc.integer({ min: 1, max });
  const job = fc.record({ parts: upTo(3), cpus: upTo(4), memoryMb: upTo(4), runTime: upTo(20) });
  const nodes = [4, 4, 6].map((size) => ({ cpus: size, memoryMb: size }));
  const completes = fc.property(fc.array(job), fc.boolean(), fc.constantFrom(...FITS), (jobs, backfill, fit) => {
    const trace = traceOf(nodes, Object.fromEntries(jobs.map((each, at) => [at, { ...each, submit: at, limit: 20 }])));
    const runs = replayBaseline(trace, { backfill, fit });
    checkRuns(trace, runs);
    expect(runs).toHaveLength(jobs.length);
  });
  fc.assert(completes, { seed: 1 });
});
