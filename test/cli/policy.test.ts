import { expect, test } from 'vitest';
import { emptyCell, HOST } from './berth.fixture.ts';

test('the policy takes values as people write them, and names what a setting needs', async () => {
  const { run, get, post } = await emptyCell();
  await post([HOST, { type: 'policy.set', policy: { maxInstancesPerHost: 3 } }]);
  const values = 'stopGraceSeconds=10m maxLoad=80% preemption=no maxInstancesPerHost=none allocationRatios.vcpu=2';
  const [set, range, unit] = await Promise.all([
    run(`policy set ${values} topologyLevels=row`),
    run('policy set maxStartAttempts=101'),
    run('policy set maxMovesPerHost=10m'),
  ]);
  expect(set.stdout).toContain('no host has the topology key row');
  expect(range.stdout + range.stderr).toContain('from 1 to 100');
  expect(unit).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('maxMovesPerHost must be a whole number'),
  });
  expect((await run('policy set highLoad=80')).stdout).toContain('80 means 8000%');
  expect((await get('/v1/policy')).set).toEqual({
    stopGraceSeconds: 600,
    maxLoad: 0.8,
    highLoad: 80,
    preemption: false,
    allocationRatios: { VCPU: 2 },
    topologyLevels: ['row'],
  });
});
