import { expect, test, vi } from 'vitest';
import { emptyCell, HOST } from './berth.fixture.ts';

// Each test starts several processes.
vi.setConfig({ testTimeout: 180_000 });

test('a rebalance in steps is shown, cancelled, and followed to its end', async () => {
  const { run, post } = await emptyCell();
  const host = (provider: string) => ({ ...HOST, provider, inventory: { VCPU: 6 } });
  await post(host('h1'));
  await run('boot db --cpus 1 --count 6 --max-moving 1');
  await post([
    ...[0, 1, 2, 3, 4, 5].map((instance) => ({ type: 'instance.started', provider: 'h1', workload: 'db', instance })),
    host('h2'),
  ]);
  await run('rebalance --id first');

  expect((await run('status')).stdout).toContain('first, goal spread: 0 of 3 moves done, 2 pending, 1 moving');
  expect((await run('rebalance --status')).stdout).toMatch(/pending +db #\d from h1 to h2: db has maxMoving 1/);
  expect((await run('rebalance --cancel --id other')).stdout).toContain('no rebalance with the id other is under way');
  expect((await run('rebalance --cancel --id first --confirm')).stdout).toContain('1 of 3 moves done, 2 cancelled');
  expect((await run('rebalance --confirm')).stdout).toMatch(/finished .*: 2 of 2 moves done/);
});
