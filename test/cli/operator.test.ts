import { join } from 'node:path';
import getPort from 'get-port';
import { expect, test, vi } from 'vitest';
import { RECOVERING_CELL } from '../gateway/recovering-cell.fixture.ts';
import { BOOT, berth, emptyCell, folderWith, HOST, parseLines } from './berth.fixture.ts';

// Each test starts several processes.
vi.setConfig({ testTimeout: 180_000 });

const OTHER_HOST = { ...HOST, provider: 'h2' };

test('flags become the fields of a boot, and a resize keeps what it does not name', async () => {
  const { run, get } = await emptyCell();
  await run('providers add h1 --cpus 8 --memory 1.5T --disk 2TiB --gpus 2 --rack r1 --capability a:b,c:d');
  const booted = await run(
    'boot web --cpus 2 --memory 16G --disk 1T --gpus 0.25 --rack r1 --require a:b --require c:d --priority -3 --apart rack --no-movable --json --spec',
    '{"image": 1}',
  );
  expect(parseLines(booted.stdout)).toMatchObject([{ status: 'placed' }]);
  await run('resize web --memory 512m --disk 0');
  await run('update web --no-preemptible');
  const web = await get('/v1/workloads/web');
  expect(web.resources).toEqual({ VCPU: 2, MEMORY_MB: 512 });
  expect(web).toMatchObject({
    parts: [{ resources: { GPU_MILLI: 250 } }],
    capabilities: { require: ['a:b', 'c:d'] },
    topology: { rack: 'r1' },
    groups: [{ name: 'web', policy: 'anti-affinity', level: 'rack' }],
    priority: -3,
    movable: false,
    preemptible: false,
    spec: { image: 1 },
  });
  expect((await run('providers h1')).stdout).toMatch(/^ +h1\/gpu\d +GPUs +0.25\/1 /m);
});

test('a boot takes a command only after --, or the flags of a virtual machine, and needs their driver', async () => {
  const { run, post, get } = await emptyCell();
  expect((await run('boot job -- true')).stderr).toContain('berth up --agent process');
  await post({ ...HOST, capabilities: ['driver:process'] });
  expect((await run('boot vm --cpus 1 --image debian')).stderr).toContain('berth agent --driver libvirt');
  for (const line of ['boot job true', 'boot job stray -- true', 'boot vm --cpus 1 --cloud-init no-such-file'])
    expect((await run(line)).exitCode, line).toBe(2);
  await run('boot job --wait -- ls --help --json -- a');
  const { spec, resources } = await get('/v1/workloads/job');
  expect([spec, resources]).toEqual([{ command: ['ls', '--help', '--json', '--', 'a'] }, { VCPU: 1 }]);
  const file = join(await folderWith({ data: '\ufeff#cloud-config\r\n' }), 'data');
  await run('boot vm --cpus 1 --wait --image debian --network lan --cloud-init', file);
  expect(await get('/v1/workloads/vm')).toMatchObject({
    spec: { image: 'debian', network: 'lan', cloudInit: '#cloud-config\n' },
    capabilities: { require: ['driver:libvirt'] },
  });
});

test('each outcome has its own exit status, and the error says what to do', async () => {
  const { run, post, url } = await emptyCell();
  await post([HOST, BOOT]);
  const nobody = `http://127.0.0.1:${await getPort({ host: '127.0.0.1' })}`;
  const cases: Array<[string, number, RegExp]> = [
    [`status --url ${nobody}`, 1, /can't reach.*\n.*BERTH_URL/],
    [`providers add h2 --cpus 1 --url ${url}/v1`, 1, /no route "GET.*BERTH_URL/s],
    ['boot db --memory 16', 2, /with its unit/],
    ['policy set stratgy=pack', 2, /did you mean strategy/],
    ['providers add h1 --cpus 1', 2, /--replace/],
    ['boot db --cpus 3', 3, /lacks 2 VCPU.*--wait/s],
    ['explain nothing', 3, /no workload "nothing"\n.*lists the workloads/],
    ['boot queued --cpus 3 --wait 10m', 4, /berth waiting/],
  ];
  for (const [line, status, text] of cases) {
    const { exitCode, stdout, stderr } = await run(line);
    expect([exitCode, stdout + stderr], line).toEqual([status, expect.stringMatching(text)]);
  }
});

test('a workload shows its last failure, escaped, and one that has ended is left to the history', async () => {
  const { run, post } = await emptyCell();
  const failed = { type: 'instance.failed', provider: 'h1', workload: 'web', instance: 0 };
  await post([HOST, BOOT, { ...failed, message: 'no image\n\u001b[2Jgiving up' }]);
  const { stdout } = await run('workloads web');
  expect(stdout).toMatch(/Last failure of #0: on h1 at .*\n {2}no image\n {2}\\.*giving up/);
  expect(stdout).not.toContain('\u001b');
  expect((await run('workloads gone')).stderr).toContain('berth history');
});

test('a drain gives up when instances are stuck, and otherwise waits for the agents', async () => {
  const { run, post, get, start, pollOptions } = await emptyCell();
  await post([HOST, BOOT]);
  expect(await run('drain h1')).toMatchObject({
    exitCode: 4,
    stdout: expect.stringMatching(/^stuck +web #0: /m),
  });
  await post(OTHER_HOST);
  await expect.poll(() => get('/v1/providers/h1'), pollOptions).toMatchObject({ drain: { moving: 1 } });
  const { ended } = await start(['drain', 'h1'], 'web #0 from h1 to h2');
  expect((await run('confirm --host h2')).stdout).toBe('running  web #0 on h2');
  expect(await ended).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/^drained +h1/m) });
  expect(await run('providers fence h2 typo')).toMatchObject({ exitCode: 3 });
  expect(await get('/v1/providers/h2')).toMatchObject({ status: 'enabled' });
  expect((await run('providers disable h1 h2')).stdout).toMatch(/^applied +h1\napplied +h2$/m);
});

test('an instance shows the stop that it waits for, and a wait the share that it keeps', async () => {
  const { run, post } = await emptyCell();
  await post(RECOVERING_CELL);
  for (const line of ['workloads urgent', 'providers h2'])
    expect((await run(line)).stdout, line).toMatch(/#0 +starting +the stop of c1 /);
  for (const line of ['workloads vm', 'waiting'])
    expect((await run(line)).stdout, line).toContain('4G disk from disks');
});

test('a rebalance moves nothing in a dry run, and --confirm completes its moves', async () => {
  const { run, post, get } = await emptyCell();
  await post([HOST, OTHER_HOST, { ...BOOT, count: 2, resources: { VCPU: 1 } }]);
  const hosts = async () => new Set((await get('/v1/workloads/web')).instances.map(({ host }) => host)).size;
  expect((await run('rebalance --goal pack --dry-run')).stdout).toMatch(/after: +1 in use/);
  expect(await hosts()).toBe(2);
  await run('rebalance --goal pack --confirm');
  expect(await hosts()).toBe(1);
});

test('the policy shows what was set, until it is reset', async () => {
  const { run } = await emptyCell();
  await run('policy set strategy=pack costs.near=5 costs.load=1 topologyLevels=[row,zone]');
  await run('policy reset costs.load');
  const set = (await run('policy')).stdout.split('\n').filter((line) => line.endsWith(' set'));
  expect(set.map((line) => line.split(/ {2,}/, 2))).toEqual([
    ['strategy', 'pack'],
    ['costs.near', '5'],
    ['topologyLevels', '[row, zone]'],
  ]);
});

test('watch filters events and shows dead letters, and it and the tables escape user-supplied text', async () => {
  const { run, post, watch } = await emptyCell();
  const [refusals, letters, piped] = await Promise.all([
    watch('--status', 'refused,evicted', 'waiting', '--json', '--limit', '1'),
    watch('dead-letters', '--limit', '1'),
    watch(),
  ]);
  piped.ended.stdout.destroy();
  await post([HOST, { ...BOOT, workload: 'a\u202eb' }, BOOT, { type: 'boot', '\u009b2J': '\u001b[2J' }]);
  expect(parseLines((await refusals.ended).stdout)).toMatchObject([{ topic: 'results', key: 'web' }]);
  const { stdout } = await letters.ended;
  expect(stdout).toMatch(/invalid +requests:.*\n.*"type":"boot"/);
  expect(stdout + (await run('workloads')).stdout).toMatch(/^[\n -~]+a\\u202eb[ -~]+$/);
  expect(await piped.ended).toMatchObject({ exitCode: 0 });
});

test('watch finds a provider among the members of an aggregate, and in allocations', async () => {
  const { post, watch } = await emptyCell();
  const pool = { type: 'provider.inventory', provider: 'ceph', shared: true, inventory: { DISK_GB: 9 } };
  await post([HOST, pool, { type: 'aggregate.set', aggregate: 'a', providers: ['h1', 'ceph'] }]);
  const { ended } = await watch('results', 'commands', '--provider', 'ceph', '--json', '--limit', '2');
  await post([
    BOOT,
    { ...BOOT, workload: 'db', resources: { DISK_GB: 1 } },
    { type: 'aggregate.set', aggregate: 'b', addProviders: ['ceph'] },
  ]);
  expect(
    parseLines((await ended).stdout)
      .map(({ key }) => key)
      .sort(),
  ).toEqual(['b', 'db']);
});

test('the token is sent to the gateway, and a missing token is explained', async () => {
  const token = 'a-token-for-reading';
  const folder = await folderWith({ tokens: JSON.stringify([{ token, role: 'read' }]) });
  const { run, url } = await emptyCell({ BERTH_TOKENS_FILE: join(folder, 'tokens') });
  expect(await run('status')).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('BERTH_TOKEN') });
  const { stdout } = await berth(['status', '--json'], { env: { BERTH_URL: url, BERTH_TOKEN: token } });
  expect(parseLines(stdout)).toMatchObject([{ hosts: { total: 0 } }]);
});
