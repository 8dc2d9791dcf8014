import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { BOOT, berth, folderWith, HOST, jsonLines, parseLines } from './berth.fixture.ts';

test('several files run as one, and --json prints each result and then the state', async () => {
  const cwd = await folderWith({
    'fleet.txt': `\ufeff${jsonLines(HOST)}\r\n`,
    'boot.yaml': JSON.stringify([BOOT, { type: 'bot' }]),
  });
  const { exitCode, stdout, stderr } = await berth(['simulate', 'fleet.txt', 'boot.yaml', '--json'], { cwd });
  expect([exitCode, stderr]).toEqual([0, '']);
  expect(parseLines(stdout)).toMatchObject([
    { status: 'applied' },
    { status: 'placed' },
    { status: 'invalid' },
    { type: 'sim.state', workloads: { web: [{ instance: 0, state: 'starting', host: 'h1' }] } },
  ]);
});

test('the readable output explains a refusal, and says where an invalid message is', async () => {
  const input = jsonLines(HOST, BOOT, { ...BOOT, workload: 'db' }, { ...BOOT, cuont: 2 });
  const { stdout } = await berth(['simulate', '-'], { input });
  expect(stdout).toMatch(/^placed +web.*\n +#0 +on h1 +claim \w+ +3 VCPU$/m);
  expect(stdout).toMatch(/^refused +db +no-capacity.*\n.*\n +funnel: +capacity.*\n +nearest: h1 lacks 2 VCPU$/m);
  expect(stdout).toMatch(/^invalid +web +<stdin>:4\n +cuont: unknown field/m);
});

test('a failed expectation exits 1, and names its line', async () => {
  const input = jsonLines(HOST, { ...BOOT, expect: { status: 'refused' } });
  expect(await berth(['simulate', '-'], { input })).toMatchObject({
    exitCode: 1,
    stderr: '<stdin>:2: status: expected "refused", got "placed"',
  });
});

test.for<[string, RegExp]>([
  ['missing.yaml', /^missing.yaml: can't be read/],
  ['broken.yaml', /^broken.yaml:2: /],
  ['binary.yaml', /^binary.yaml: .*utf-8/],
])('%s exits 2 before anything runs', async ([file, message]) => {
  const cwd = await folderWith({
    good: jsonLines(HOST),
    'broken.yaml': '- {}\n- {type: sim.advance}',
    'binary.yaml': Buffer.of(0xff),
  });
  const outcome = await berth(['simulate', 'good', file], { cwd });
  expect(outcome).toMatchObject({ exitCode: 2, stdout: '', stderr: expect.stringMatching(message) });
});

test('user-supplied text puts no control characters on the terminal', async () => {
  const input = jsonLines({ ...BOOT, workload: 'a\u202eb', '\u009b2J': 1, expect: { '\u001b[2J': 1 } });
  const { stdout, stderr } = await berth(['simulate', '-'], { input });
  expect(stdout + stderr).toMatch(/^[\n -~]+$/);
});

test('a closed pipe is no error', async () => {
  const run = berth(['simulate', '-'], { input: jsonLines(HOST, BOOT) });
  run.stdout.destroy();
  expect(await run).toMatchObject({ exitCode: 0, stderr: '' });
});

test("the simulator's bundle does not import the Kafka, Redis, LMDB or HTTP libraries", async () => {
  const bundle = await readFile(new URL('../../dist/simulate.js', import.meta.url), 'utf8');
  expect(bundle.match(/from "(kafkajs|ioredis|lmdb|fastify)/g)).toBeNull();
});

test('all hosts of a rack fail together, and the summary counts the effects', async () => {
  const host = (provider: string, rack: string) => ({ ...HOST, provider, topology: { rack } });
  const boots = [
    { ...BOOT, count: 2 },
    { ...BOOT, workload: 'huge', resources: { VCPU: 9 } },
  ];
  const input = jsonLines(host('h1', 'r1'), host('h2', 'r1'), host('h3', 'r2'), ...boots);
  const { stdout } = await berth(['simulate', '-', '--fail', 'rack=r1', '--summary', '--json'], { input });
  expect(parseLines(stdout)).toMatchObject([
    {
      type: 'sim.summary',
      requests: { placed: 1, refused: 1 },
      later: { evicted: 2, placed: 1 },
      refusals: [{ code: 'no-match', count: 1, examples: [{ workload: 'huge' }] }],
      hosts: { fenced: 2, ready: 1 },
      instances: { placed: 1, waiting: 1 },
      waiting: [{ code: 'no-capacity', count: 1 }],
      resources: { VCPU: { used: 3, capacity: 4 } },
    },
  ]);
});

test('failing a rack that does not exist prints only the error', async () => {
  const input = jsonLines({ ...HOST, topology: { rack: 'r1' } });
  expect(await berth(['simulate', '-', '--fail', 'rack=r7'], { input })).toMatchObject({
    exitCode: 1,
    stdout: '',
    stderr: '--fail: there is no rack r7 (did you mean r1?)',
  });
});
