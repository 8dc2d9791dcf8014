import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { emptyCell, folderWith } from './berth.fixture.ts';

const hostIn = (zone: string, provider: string) => ({
  type: 'provider.inventory',
  provider,
  inventory: { VCPU: 4 },
  topology: { zone, rack: 'r1' },
});

async function cellOfTwoZones() {
  const cell = await emptyCell();
  await cell.post([...['a1', 'a2', 'a3'].map((name) => hostIn('a', name)), hostIn('b', 'b1')]);
  await cell.post({ type: 'provider.inventory', provider: 'pool', shared: true, inventory: { DISK_GB: 9 } });
  await cell.post({ type: 'aggregate.set', aggregate: 'storage', providers: ['a1', 'pool'] });
  await cell.post({ type: 'boot', workload: 'web', count: 4, resources: { VCPU: 1 } });
  const statuses = async (): Promise<string[]> =>
    (await cell.get('/v1/providers')).items.map(({ status }: { status: string }) => status);
  return { ...cell, statuses };
}

test('a selection is never a guess, leaves pools alone, and a dry run changes nothing', async () => {
  const { run, statuses } = await cellOfTwoZones();
  const [ambiguous, empty, drain, fence] = await Promise.all([
    run('drain --rack r1'),
    run('providers disable --zone c'),
    run('drain --rack a/r1 --dry-run --json'),
    run('providers fence --aggregate storage --dry-run --json'),
  ]);
  expect(ambiguous).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('a/r1 or b/r1') });
  expect(empty).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('No host matches --zone c') });
  const moves = ['a1', 'a2', 'a3'].map((from) => ({ from, to: 'b1' }));
  expect(JSON.parse(drain.stdout)).toMatchObject({ providers: ['a1', 'a2', 'a3'], moves, stuck: [] });
  expect(JSON.parse(fence.stdout)).toMatchObject({ providers: ['a1'], evictions: [{ from: 'a1', to: 'a2' }] });
  expect(await statuses()).toEqual(Array(5).fill('enabled'));
});

test('a maintenance stops at a failure, goes on from there, and is a new run once it has finished', async () => {
  const { run, get, post, statuses } = await cellOfTwoZones();
  const folder = await folderWith();
  const script = `echo "$BERTH_PROVIDER" >> "$0/log"; test "$1" != a2 || test -f "$0/fixed"`;
  const maintain = () => run('maintain --zone a --confirm -- sh -c', script, folder, '{host}');
  await post({ type: 'provider.set', provider: 'a3', status: 'fenced' });

  expect((await maintain()).exitCode).toBe(1);
  expect(await get('/v1/providers/a2')).toMatchObject({
    status: 'disabled',
    reason: 'maintenance failed: the command exited with 1',
  });
  expect(await run('maintain --zone a -- true')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('--resume'),
  });
  await writeFile(join(folder, 'fixed'), '');
  expect((await maintain()).exitCode).toBe(0);
  expect((await maintain()).exitCode).toBe(0);
  expect(await readFile(join(folder, 'log'), 'utf8')).toBe('a1\na2\na2\na2\na1\n');
  expect(await statuses()).toEqual(['enabled', 'enabled', 'fenced', 'enabled', 'enabled']);
});

test('after Ctrl-C, a host whose command has ended only has to report', async () => {
  const { start, post, statuses } = await cellOfTwoZones();
  await post({ ...hostIn('b', 'b1'), ttlSeconds: 600 });
  const words = ['maintain', 'b1', '--confirm', '--settle', '0', '--', 'echo', 'patched'];
  const first = await start(words, 'has not reported');
  first.ended.kill('SIGINT');
  expect(await first.ended).toMatchObject({ exitCode: 4, stdout: expect.stringContaining('patched') });

  const second = await start(words, 'has not reported');
  await post({ type: 'provider.heartbeat', provider: 'b1' });
  expect(await second.ended).toMatchObject({ exitCode: 0, stdout: expect.not.stringContaining('patched') });
  expect(await statuses()).toEqual(Array(5).fill('enabled'));
});

test('the empty hosts of a selection are maintained first', async () => {
  const { run, post } = await cellOfTwoZones();
  await post(hostIn('b', 'b2'));
  const { stdout } = await run('maintain --zone b --confirm --', 'echo patched {host}');
  expect(stdout.match(/patched .*/g)).toEqual(['patched b2', 'patched b1']);
});

test('a second run does nothing while the first is at work, and says so', async () => {
  const { start, post } = await cellOfTwoZones();
  await post({ ...hostIn('b', 'b1'), ttlSeconds: 600 });
  const words = ['maintain', 'b1', '--confirm', '--settle', '0', '--', 'echo', 'patched'];
  const first = await start(words, 'has not reported');
  const second = await start(words, 'Waiting up to');
  await post({ type: 'provider.heartbeat', provider: 'b1' });
  expect(await first.ended).toMatchObject({ exitCode: 0 });
  expect(await second.ended).toMatchObject({
    exitCode: 1,
    stdout: '',
    stderr: expect.stringContaining('another berth'),
  });
});

test('a drain that ends at its deadline says that it has evicted', async () => {
  const { run, post } = await cellOfTwoZones();
  await post({ type: 'policy.set', policy: { stopGraceSeconds: 0 } });
  expect((await run('drain b1 --deadline 0')).stdout).toContain('b1 is empty after the evictions at its deadline');
});

test('a drain names an instance that is still moving onto the host, and can confirm that move too', async () => {
  const { run, post } = await cellOfTwoZones();
  await post([hostIn('b', 'b2'), { type: 'move', workload: 'web', instance: 0, to: 'b2' }]);
  const { stdout, exitCode } = await run('drain b2 --confirm');
  expect(stdout).toMatch(/to b2, which it leaves once it has arrived.*from b2 to .*b2 is empty/s);
  expect(exitCode).toBe(0);
});
