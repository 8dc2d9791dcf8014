import { expect, test, vi } from 'vitest';
import { BOOT, berth, emptyCell, HOST, jsonLines, parseLines } from './berth.fixture.ts';

// Each test starts several processes.
vi.setConfig({ testTimeout: 180_000 });

const rowsOf = (text: string): string[] => text.split('\n').map((line) => line.replace(/(?<=\S) +/g, ' ').trimEnd());

test('tenants are set with sizes, listed under their parents, changed and deleted', async () => {
  const { run, get, post } = await emptyCell();
  await post({ ...HOST, inventory: { VCPU: 10, MEMORY_MB: 65_536 } });
  await run('tenants set team --limit cpus=8');
  const set = await run('tenants set ml --parent team --weight 2 --quota cpus=2,memory=16G --limit gpus=1.5,disk_gb=9');
  expect(set.stdout).toMatch(/^applied +tenant ml$/m);
  expect(await get('/v1/tenants/ml')).toMatchObject({
    quota: { VCPU: 2, MEMORY_MB: 16_384 },
    limit: { GPU_MILLI: 1500, DISK_GB: 9 },
  });
  expect(rowsOf((await run('tenants ml')).stdout).join('\n')).toMatch(/memory 0 16G -\n *disk 0 - 9G\n *gpus 0 - 1\.5/);
  await run('tenants set ml --unset limit,quota.memory');
  await post([
    { ...BOOT, tenant: 'ml' },
    { ...BOOT, workload: 'more', count: 2, tenant: 'ml', wait: true },
  ]);
  expect(rowsOf((await run('tenants')).stdout).map((row) => row.replace(/ [\d.]+%/, ''))).toEqual([
    'TENANT WEIGHT SHARE* CLASS USED QUOTA LIMIT BORROWED WAITING',
    'team 1 cpus 3 - 8 - 6',
    '  ml 2 cpus 3 2 - 1 6',
    expect.stringMatching(/^\* .*half present and half recent use, over its weight$/),
  ]);
  expect((await run('tenants ml')).stdout).toMatch(/Parent +team.*1 placed, 2 waiting/s);
  const cases: Array<[string, number, RegExp]> = [
    ['boot db --cpus 6 --tenant ml', 3, /over-quota.*berth tenants/s],
    ['capacity --cpus 1 --tenant ml', 0, /^5 more would fit.*would pass the limit/s],
    ['tenants delete team', 3, /parent of ml.*--parent/s],
    ['tenants nobody', 3, /no tenant "nobody"/],
    ['tenants set ml --quota memory=16', 2, /with its unit/],
    ['tenants set ml --quota cpus=1 --unset quota', 2, /either --quota or --unset quota/],
    ['tenants set ml --limit gpus=-1', 2, /a number from 0/],
    ['workloads ml/web', 3, /berth history NAME.*NAME --tenant TENANT/],
    ['history ml/web', 0, /no such event.*NAME --tenant TENANT/],
    ['update ml/web --count 2', 3, /NAME --tenant TENANT/],
    ['tenants delete ml', 0, /workloads of ml stay/],
  ];
  for (const [line, status, text] of cases) {
    const { exitCode, stdout, stderr } = await run(line);
    expect([exitCode, stdout + stderr], line).toEqual([status, expect.stringMatching(text)]);
  }
  expect(parseLines((await run('tenants --search ml --json')).stdout)).toMatchObject([{ tenant: 'ml', set: false }]);
});

test('the class GPU gets a hint at gpus, unless the fleet has it', async () => {
  const { run, post } = await emptyCell();
  await post({ ...HOST, inventory: { GPU_MILLI: 8000 } });
  expect((await run('tenants set ml --quota gpu=8')).stderr).toContain('--quota gpus=8 --unset quota.GPU');
  await post({ ...HOST, provider: 'h2', inventory: { GPU: 8 } });
  expect((await run('tenants set ml --limit GPU=8')).stderr).toBe('');
});

test("--tenant picks one of two tenants' workloads of one name, and a drain moves both", async () => {
  const { run, get, post } = await emptyCell();
  const small = { ...BOOT, resources: { VCPU: 1 } };
  await post([HOST, { ...small, tenant: 'a' }, { ...small, tenant: 'b' }, { ...HOST, provider: 'h2' }]);
  for (const line of ['workloads web', 'release web', 'explain web'])
    expect(await run(line), line).toMatchObject({ exitCode: 3, stderr: expect.stringContaining('Add --tenant') });
  expect((await run('drain h1 --confirm')).stdout).toMatch(
    /running +web #0 \(tenant a\) on h2.*running +web #0 \(tenant b\) on h2/s,
  );
  const first = await get('/v1/workloads/web?tenant=a');
  await run('providers enable h1');
  for (const line of ['resize web --cpus 2', 'update web --duration 1h30m', 'move web', 'confirm web', 'explain web'])
    expect(await run(`${line} --tenant b`), line).toMatchObject({ exitCode: 0 });
  expect(parseLines((await run('workloads web --tenant b --json')).stdout)).toMatchObject([
    { tenant: 'b', resources: { VCPU: 2 }, durationSeconds: 5400, instances: [{ host: 'h1', state: 'running' }] },
  ]);
  expect((await run('release web --tenant b')).stdout).toMatch(/^released +web +#0 +tenant b/);
  expect(await get('/v1/workloads/web')).toEqual(first);
});

test('a booking succeeds, and the queue shows its start and that of a wait', async () => {
  const { run, get, post } = await emptyCell();
  await post(HOST);
  const booked = await run(
    'boot demo --cpus 2 --count 2 --gang --tenant ml --start-at 2100-01-01T01:00+01:00 --duration 2h',
  );
  expect(booked).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/^booked +demo +tenant ml +starts 2100-01-01T00:00:00Z +ends 2100-01-01T02:00:00Z$/),
  });
  expect(await get('/v1/workloads/demo')).toMatchObject({ status: 'booked', gang: true });
  const { endsAt } = await post({ ...BOOT, durationSeconds: 3600 });
  await post({ ...BOOT, workload: 'next', wait: true });
  const { stdout } = await run('waiting');
  expect(stdout).toMatch(
    new RegExp(`EXPECTED START.*\\nnext .* ${endsAt.slice(0, 19)}Z .*\\ndemo .* 2100-01-01T00:00:00Z .*booked`),
  );
  expect(parseLines((await run('waiting --tenant ml --json')).stdout)).toMatchObject([{ workload: 'demo' }]);
  expect((await run('explain demo')).stdout).toMatch(/^demo #0 is booked/);
  expect((await run('status')).stdout).toContain('1 waiting, 2 booked');
  expect((await run('capacity --cpus 1 --start-at +2h --duration 1h')).stdout).toMatch(/^4 more would fit/);
  expect(await run('boot late --cpus 1 --start-at +1h')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('--duration'),
  });
});

test('a simulation tells of causes, outcomes and ends, and counts bookings apart from waits', async () => {
  const booking = { ...BOOT, startAt: '2026-01-01T01:00:00Z', durationSeconds: 60, tenant: 'ml' };
  const input = jsonLines(
    HOST,
    { ...BOOT, tenant: 'batch' },
    { ...booking, workload: 'demo' },
    { ...booking, workload: 'later', startAt: '2027-01-01T00:00:00Z' },
    { type: 'sim.advance', seconds: 3700 },
    { type: 'instance.finished', provider: 'h1', workload: 'web', instance: 0, exitCode: 1, message: 'no disk' },
  );
  const { stdout } = await berth(['simulate', '-'], { input });
  expect(stdout).toMatch(/^evicted +web .*tenant batch\n.*\n +cause: +preemption for demo \(tenant ml\)$/m);
  expect(stdout).toMatch(/^released +web +finished +failed +#0 +tenant batch\n.*exit code 1: "no disk"$/m);
  expect(rowsOf(stdout)).toEqual(
    expect.arrayContaining([
      '  Requests 1 placed, 2 booked',
      '  Instances, later 1 evicted, 2 placed, 1 expired, 1 finished',
      '  Instances, at the end 0 placed, 0 waiting, 1 booked',
    ]),
  );
  expect(stdout).not.toContain('Still waiting');
});
