import type { Result } from '@berth/api';
import { parseMessages } from '@berth/base/files';
import { expect, onTestFinished, test } from 'vitest';
import { runScenario, type ScenarioEvent } from './scenario.ts';
import { stepsOf } from './steps.ts';
import { startVirtualCluster, type VirtualCluster } from './virtual-cluster.ts';

const HOST = '- {type: provider.inventory, provider: h1, inventory: {VCPU: 2}}';
const BOOT = '- {type: boot, workload: a, resources: {VCPU: 1}}';

async function run(lines: string[], prepare?: (cluster: VirtualCluster) => void): Promise<ScenarioEvent[]> {
  const steps = stepsOf(parseMessages(lines.join('\n'), 'f'));
  const cluster = await startVirtualCluster();
  onTestFinished(() => cluster.stop());
  prepare?.(cluster);
  const events: ScenarioEvent[] = [];
  for await (const event of runScenario(steps, cluster)) events.push(event);
  return events;
}

const failuresIn = (events: ScenarioEvent[]): string[] =>
  events.flatMap((event) =>
    event.kind === 'failure' ? event.differences.map((each) => `${event.where} ${each}`) : [],
  );

test('objects match on the expected keys and lists in full, and the scenario continues after a failure', async () => {
  const events = await run([
    HOST,
    '- {type: boot, workload: a, count: 2, resources: {VCPU: 1}, dryRun: true, expect: {placements: [{host: h1}, {}]}}',
    '- {type: release, workload: a, expect: {status: placed, reason: {code: x}}}',
    '- {type: boot, workload: a, resources: {VCPU: 1}, expect: {placements: []}}',
    '- {type: sim.expect, hosts: {a: [h1], gone: [], __proto__: [h1]}}',
  ]);
  expect(failuresIn(events)).toEqual([
    'f:3 status: expected "placed", got "released"',
    'f:3 reason: expected {"code":"x"}, got nothing',
    expect.stringContaining('f:4 placements: expected [], got [{'),
    'f:5 hosts.__proto__: expected ["h1"], got []',
  ]);
});

test('an expectation inside a sim.batch is checked, and reported with its own line', async () => {
  const events = await run([
    HOST,
    '- type: sim.batch',
    '  messages:',
    `  ${BOOT}`,
    '  - {type: boot, expect: {status: placed}}',
  ]);
  expect(failuresIn(events)).toEqual(['f:5 status: expected "placed", got "invalid"']);
});

test('sim.ack reports starting instances as started, and prints no results', async () => {
  expect(await run([HOST, BOOT, '- {type: sim.ack}'])).toMatchObject([
    { result: { id: 'step-1' } },
    { result: { id: 'step-2' } },
    {
      state: {
        workloads: { a: [{ instance: 0, state: 'running', host: 'h1', allocations: { h1: { VCPU: 1 } } }] },
      },
    },
  ]);
});

test.for<[number, string]>([
  [119, 'starting'],
  [121, 'running'],
  [365 * 86_400, 'running'],
])('%i s after it is placed, an instance is %s', async ([seconds, state]) => {
  const events = await run([HOST, BOOT, `- {type: sim.advance, seconds: ${seconds}}`]);
  expect(events.at(-1)).toMatchObject({ state: { workloads: { a: [{ state }] } } });
});

test('a notification that answers no step is yielded too', async () => {
  const later: Result = { type: 'result', id: 'old', status: 'placed' };
  const events = await run(['- {type: sim.advance, seconds: 1}'], ({ clock, log }) =>
    clock.after(500, () => log.append([{ topic: 'results', key: null, value: JSON.stringify(later) }])),
  );
  expect(events[0]).toEqual({ kind: 'result', result: later });
});

test.for<[string, RegExp]>([
  ['{type: sim.advnce}', /did you mean sim.advance/],
  ['{type: sim.advance, seconds: -1}', /seconds/],
  ['{type: sim.expect, hosts: {a: h1}}', /list of host names/],
  ['{type: sim.batch, messages: [{type: sim.ack}]}', /only messages/],
  ['{type: boot, expect: placed}', /expect/],
])('%s is rejected when the file is read', ([step, message]) => {
  const parse = (): unknown => stepsOf(parseMessages(`${HOST}\n- ${step}`, 'f'));
  expect(parse).toThrow(/^f:2: /);
  expect(parse).toThrow(message);
});

test('sim.fail refuses a name that several domains have, and offers their paths', async () => {
  const hostIn = (name: string, topology: string): string =>
    `- {type: provider.inventory, provider: ${name}, inventory: {VCPU: 1}, topology: {${topology}}}`;
  const events = await run([
    hostIn('a1', 'zone: a, rack: r1'),
    hostIn('b1', 'zone: b, rack: r1'),
    hostIn('x1', 'rack: r1'),
    hostIn('a2', 'zone: a, rack: r2'),
    ...['r1', 'b/r1', '/r1', 'r2', 'b/r2'].map((name) => `- {type: sim.fail, level: rack, name: ${name}}`),
  ]);
  expect(failuresIn(events)).toEqual([
    'f:5 rack r1 is ambiguous: name one by its path, /r1, a/r1 or b/r1',
    expect.stringContaining('f:9 there is no rack b/r2'),
  ]);
  const fenced = events.flatMap((event) => (event.kind === 'result' ? event.result.provider : [])).slice(4);
  expect(fenced).toEqual(['b1', 'x1', 'a2']);
});
