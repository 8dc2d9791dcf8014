import { expect, test } from 'vitest';
import type { SwfRecord } from './swf.ts';
import { type PreparedTrace, prepareTrace, type TraceOptions } from './trace.ts';

const NODE = { cpus: 8, memoryMb: 1000 };
const RECORD = { submit: 0, runTime: 60, processors: 1, limit: 100, memory: -1, status: 1, user: 'u' };

function prepare(records: Array<Partial<SwfRecord>>, options?: TraceOptions, node = NODE): PreparedTrace {
  const whole = records.map((each, id) => ({ ...RECORD, id: `${id}`, isExtended: false, nodes: undefined, ...each }));
  return prepareTrace(whole, [node, node, node], options);
}

test('every record that is left out is counted under its cause', () => {
  const { jobs, notes } = prepare([
    { submit: -1 },
    { status: 5, runTime: 0 },
    { status: 5 },
    { status: 2 },
    { runTime: -1 },
    { processors: -1 },
    { processors: 25 },
    { processors: 9, nodes: 1 },
    { memory: 1001 * 1024 },
  ]);
  expect(jobs.map(({ id }) => id)).toEqual(['2']);
  expect(Object.fromEntries(notes)).toEqual({
    'left out (no submit time)': ['0'],
    'left out (cancelled before they started)': ['1'],
    'left out (partial executions)': ['3'],
    'left out (no run time)': ['4'],
    'left out (no processors)': ['5'],
    'left out (too large for the empty fleet, or over 1000 parts)': ['6', '7', '8'],
  });
});

test('a job runs for at least a second and at most its limit, which is its run time if it has none', () => {
  const { jobs, notes } = prepare([{ runTime: 0 }, { runTime: 150 }, { limit: -1 }]);
  expect(jobs.map(({ runTime, limit }) => `${runTime} of ${limit}`)).toEqual(['1 of 100', '100 of 100', '60 of 60']);
  expect([...notes.values()]).toEqual([['1'], ['2']]);
});

test('the first jobs are taken in the order of arrival, and the load divides the times between them', () => {
  const { jobs } = prepare([{ submit: 1300 }, { submit: 1000 }, { submit: 1100 }], { jobs: 2, load: 2 });
  expect(jobs.map(({ id, submit }) => `${id} at ${submit}`)).toEqual(['1 at 0', '2 at 50']);
});

test.each([
  ['fits one node', { processors: 8, memory: 100 * 1024 }, { parts: 1, cpus: 8, memoryMb: 800 }],
  ['needs the memory of two', { processors: 8, memory: 200 * 1024 }, { parts: 2, cpus: 4, memoryMb: 800 }],
  ['needs the CPUs of three', { processors: 17 }, { parts: 3, cpus: 6, memoryMb: 0 }],
  [
    'names its nodes',
    { processors: 4, nodes: 2, isExtended: true, memory: 600 * 1024 ** 2 },
    { parts: 2, cpus: 2, memoryMb: 300 },
  ],
])('a job that %s is divided into equal parts', (_, record, shape) => {
  expect(prepare([record]).jobs[0].shape).toEqual(shape);
});

test("memory is ignored on request, and if the nodes' is unknown", () => {
  const records = [{ memory: 1e9 }];
  for (const trace of [prepare(records, { memory: 'ignored' }), prepare(records, {}, { cpus: 8, memoryMb: 0 })])
    expect([trace.memory, trace.jobs[0].shape.memoryMb]).toEqual(['ignored', 0]);
});
