import { expect, test, vi } from 'vitest';
import { berth, emptyCell, folderWith, jsonLines, parseLines } from './berth.fixture.ts';

// Each test starts several processes.
vi.setConfig({ testTimeout: 180_000 });

const HOSTS = ['a/r1', 'a/r1', 'b/r1', 'b/r2'].map((path, index) => {
  const [zone, rack] = path.split('/');
  return { type: 'provider.inventory', provider: `h${index + 1}`, inventory: { VCPU: 8 }, topology: { zone, rack } };
});
const WEB = { type: 'boot', workload: 'web', count: 5, resources: { VCPU: 4 } };

test('the status names the worst loss at each level, and a plan says how many hosts would mend it', async () => {
  const { run, post } = await emptyCell();
  await post(HOSTS);
  await post(WEB);
  const { stdout } = await run('status');
  expect(stdout).toMatch(/any one host +yes; the worst is host h1, with 2 instances to restart/);
  expect(stdout).toMatch(/any one rack +NO, for 1 of 3 racks; the worst is rack a\/r1, which strands 1 of 3 instances/);
  const { survival } = JSON.parse((await run('status --json')).stdout);
  expect(survival.levels.map(({ level, survives }) => [level, survives])).toEqual([
    ['host', true],
    ['rack', false],
    ['zone', false],
  ]);
  expect((await run('plan --like h1 --survive rack')).stdout).toMatch(
    /^You need 1 more host like h1.*1 host in 1 rack in zone a/s,
  );
  const plan = JSON.parse((await run('plan --like h1 --count 20 --cpus 4 --survive zone --json')).stdout);
  expect(plan).toMatchObject({ hosts: 22, survival: { survives: true }, shortage: { hosts: 21 } });
  expect(await run('plan --like h1 --cpus 9 --max 4')).toMatchObject({
    exitCode: 3,
    stdout: expect.stringMatching(/even if empty/),
  });
  expect(await run('plan --like h9')).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/no host h9/) });
  expect((await run('plan --like h1 --survive host=33')).stderr).toMatch(/at most 32/);
  expect(JSON.parse((await run('status --json')).stdout)).toMatchObject({ hosts: { total: 4 }, instances: 5 });
  await run('policy set spare.level=rack');
  expect((await run('capacity --cpus 4 --no-preemptible')).stdout).toMatch(/^3 more would fit/);
  await run('release web');
  expect((await run('capacity --cpus 4 --no-preemptible')).stdout).toMatch(/^4 more would fit.*keeps spare room/s);
});

test('failing each rack exits with 1 if one strands work, which preemptible work in spare room is not', async () => {
  const cwd = await folderWith({
    'cell.jsonl': jsonLines(...HOSTS, WEB),
    'spare.jsonl': jsonLines({ type: 'policy.set', policy: { spare: { level: 'rack' } } }),
  });
  const simulate = (line: string) => berth(['simulate', ...line.split(' ')], { cwd });
  const racks = await simulate('cell.jsonl --fail-each rack --summary');
  expect(racks).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/1 of 3 losses strand work. The worst is rack a\/r1/),
  });
  expect(await simulate('cell.jsonl --fail-each host')).toMatchObject({ exitCode: 0 });
  const spared = await simulate('cell.jsonl spare.jsonl --fail-each rack --summary --json');
  expect(spared.exitCode).toBe(0);
  expect(parseLines(spared.stdout)[1]).toMatchObject({
    type: 'sim.loss',
    name: 'a/r1',
    restarted: 2,
    stranded: 0,
    gaveWay: 1,
  });
  expect(await simulate('cell.jsonl --fail-each rak')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/did you mean rack/),
  });
});
