import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { freePort } from '../../deploy/local/loopback.ts';
import { BERTH_COMMAND } from '../../deploy/local/service-process.ts';
import { BOOT, berth, folderWith, HOST, jsonLines, launch, parseLines, up } from './berth.fixture.ts';

const embedded = async () => ({ BERTH_DATA_DIR: await folderWith() });
const unusedAddress = async () => `127.0.0.1:${await freePort()}`;

test('send prints the results of a running cell, and checks expectations', async () => {
  const { url } = await up(await embedded());
  const batch = { type: 'sim.batch', messages: [{ ...BOOT, workload: 'db', expect: { status: 'placed' } }] };
  const input = jsonLines(HOST, { ...BOOT, expect: { status: 'placed' } }, batch);
  const { exitCode, stdout, stderr } = await berth(['send', '-', '--json'], {
    input,
    env: { BERTH_URL: url },
  });
  expect(parseLines(stdout)).toMatchObject([{ status: 'applied' }, { status: 'placed' }, { status: 'refused' }]);
  expect([exitCode, stderr]).toEqual([
    1,
    '<stdin>:3: status: expected "placed", got "refused"\n1 applied, 1 placed, 1 refused',
  ]);
});

test('send fails on an invalid message, and with --strict on a refusal, unless that was expected', async () => {
  const { url } = await up(await embedded());
  const invalid = { type: 'boot' };
  const outcomeOf = async (flags: string[], ...messages: object[]) => {
    const { exitCode, stderr } = await berth(['send', '-', '--url', url, ...flags], { input: jsonLines(...messages) });
    return [exitCode, stderr];
  };
  expect(
    await Promise.all([
      outcomeOf([], invalid, invalid),
      outcomeOf([], { type: 'batch', boots: [invalid] }),
      outcomeOf([], BOOT),
      outcomeOf(['--strict'], BOOT),
      outcomeOf(
        ['--strict'],
        { ...BOOT, expect: { status: 'refused' } },
        { ...invalid, expect: { status: 'invalid' } },
      ),
    ]),
  ).toEqual([
    [1, '2 invalid'],
    [1, '1 invalid, 1 applied'],
    [0, '1 refused'],
    [3, '1 refused'],
    [0, '1 refused, 1 invalid'],
  ]);
});

test('a full disk stops the cell with one line that names the file, and loses nothing that was answered', async () => {
  const variables = { ...(await embedded()), BERTH_PORT: String(await freePort()), BERTH_LOG_LEVEL: 'silent' };
  const limited = execa('sh', ['-c', 'ulimit -f 1024; exec "$@"', 'sh', process.execPath, BERTH_COMMAND, 'up'], {
    env: variables,
    reject: false,
  });
  onTestFinished(() => void limited.kill());
  const url = `http://127.0.0.1:${variables.BERTH_PORT}`;
  await vi.waitFor(async () => expect((await fetch(`${url}/readyz`)).ok).toBe(true), 50_000);
  const boots = Array.from({ length: 50 }, (_, index) => ({
    ...BOOT,
    workload: `w${index}`,
    wait: true,
    spec: 'x'.repeat(60_000),
  }));
  const { stdout } = await berth(['send', '-', '--json', '--url', url], { input: jsonLines(...boots) });

  expect(await limited).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/can't write the ledger in \S+ledger.mdb: the disk is full.*is lost$/),
  });
  const { get } = await up({ BERTH_DATA_DIR: variables.BERTH_DATA_DIR });
  expect((await get('/v1/workloads')).items).toHaveLength(parseLines(stdout).length);
});

test('send sends nothing from a file with a step that only the simulator knows', async () => {
  const { url, get } = await up(await embedded());
  const outcome = await berth(['send', '-', '--url', url], { input: jsonLines(HOST, { type: 'sim.ack' }) });
  expect(outcome).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/^<stdin>:2: sim.ack/) });
  expect((await get('/v1/providers')).items).toEqual([]);
});

test('send exits with 1 when no gateway is running', async () => {
  const outcome = await berth(['send', '-', '--url', `http://${await unusedAddress()}`], {
    input: jsonLines(HOST),
  });
  expect(outcome).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/^can't reach .*not running there$/),
  });
});

test.for<[NodeJS.Signals, number]>([
  ['SIGTERM', 0],
  ['SIGINT', 0],
  ['SIGKILL', 137],
])('answered requests survive %s', async ([signal, exitCode]) => {
  const variables = await embedded();
  const first = await up(variables);
  await first.post([HOST, BOOT]);
  expect(await first.stop(signal)).toBe(exitCode);
  const second = await up(variables);
  expect((await second.get('/v1/workloads/web')).instances).toMatchObject([{ host: 'h1' }]);
  expect((await second.post({ ...BOOT, workload: 'db' })).reason.code).toBe('no-capacity');
});

test('two cells in one data folder share nothing', async () => {
  const variables = await embedded();
  await (await up(variables)).post(HOST);
  const other = await up({ ...variables, BERTH_CELL: 'other' });
  expect((await other.get('/v1/providers')).items).toEqual([]);
});

test('an agent gets its spec, reports with its claim id, and finds its assignment again after a restart', async () => {
  const variables = await embedded();
  const path = '/v1/providers/h1/assignments';
  const cell = await up(variables);
  await cell.post(HOST);
  const poll = cell.get(`${path}?after=${(await cell.get(path)).revision}`);
  await cell.post({ ...BOOT, spec: { secret: 'hunter2' } });
  const before = await poll;
  const [{ workload, instance, uid, claim, spec }] = before.assignments;
  expect(spec).toEqual({ secret: 'hunter2' });
  await cell.post({ type: 'instance.started', provider: 'h1', workload, instance, claim });
  await cell.stop('SIGKILL');
  expect(cell.lines.join()).not.toContain('hunter2');
  const assignments = [{ uid, claim, spec, state: 'running' }];
  expect(await (await up(variables)).get(path)).toMatchObject({ cell: before.cell, assignments });
});

test("a reporter without brokers reports a file's providers through the gateway, and serves its probes", async () => {
  const { url, get } = await up(await embedded());
  const file = join(await folderWith({ nodes: '- {provider: bm1, baremetal: gold}' }), 'nodes');
  const port = String(await freePort());
  const reporter = launch(['compute-reporter', '--file', file], { BERTH_URL: url, BERTH_PORT: port });
  await reporter.ready;
  expect((await get('/v1/providers/bm1')).baremetal).toBe('gold');
  expect((await fetch(`http://127.0.0.1:${port}/readyz`)).status).toBe(200);
  expect(await reporter.stop()).toBe(0);
});

test("the demo explains itself, suggests a command that works, and leaves the user's cell alone", async () => {
  const variables = { ...(await embedded()), BERTH_KAFKA_BROKERS: await unusedAddress() };
  const demo = await up(variables, '--demo');
  await demo.lineWith('Ctrl-C');
  expect(demo.lines.filter((line) => /^(placed|refused|invalid)/.test(line)).map((line) => line.split(' ')[0])).toEqual(
    [...Array(4).fill('placed'), 'refused'],
  );
  expect((await demo.get('/v1/providers?limit=1000')).items).toHaveLength(181);
  const { stdout } = await execa(await demo.lineWith(' send '), { shell: true, env: variables });
  expect(stdout.match(/^placed/gm)).toHaveLength(2);
  expect(await demo.stop()).toBe(0);
  expect(await readdir(variables.BERTH_DATA_DIR)).toEqual([]);
});

test.for(['up', 'placement-state', 'scheduler', 'gateway', 'compute-reporter'])(
  '%s says that it waits for Kafka, and stops cleanly meanwhile',
  async (command) => {
    const servers = {
      BERTH_KAFKA_BROKERS: await unusedAddress(),
      BERTH_REDIS_URL: `redis://${await unusedAddress()}`,
    };
    const service = launch([command], { ...servers, BERTH_PORT: '0' });
    await service.lineWith('waiting for');
    expect(await service.stop()).toBe(0);
  },
);

test("a spec's long integer reaches the agent after a restart, a backup and a restore", async () => {
  const spec = '{"volume":9007199254740993}';
  const [variables, restored] = [await embedded(), await embedded()];
  const file = join(variables.BERTH_DATA_DIR, 'backup.jsonl');
  const first = await up(variables);
  await first.post(HOST);
  const { stdout } = await berth(['boot', 'web', '--cpus=1', '--spec', spec, '--json', '--url', first.url]);
  expect(stdout).toContain(spec);
  await first.stop();
  await berth(['backup', file], { env: variables });
  await berth(['restore', file], { env: restored });

  for (const { url } of await Promise.all([up(variables), up(restored)])) {
    const assignments = async () => (await fetch(`${url}/v1/providers/h1/assignments`)).text();
    await expect.poll(assignments, { timeout: 50_000 }).toContain(spec);
  }
});
