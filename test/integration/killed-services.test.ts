import type { Result } from '@berth/api';
import { expect, it, vi } from 'vitest';
import { type RunningCell, WAIT_OPTIONS } from '../harness/running-cell.ts';
import { logged, newCell } from './cell.fixture.ts';
import { describeWithServers } from './servers.ts';

const host = (provider: string, inventory: object) => ({ type: 'provider.inventory', provider, inventory });
const job = (workload: string, priority: number) => ({
  type: 'boot',
  id: workload,
  workload,
  priority,
  resources: { GPU: 1 },
  wait: true,
});

/**
 * Waits until this instance is the only one that the drain is moving, and returns the report that completes the move.
 */
function moveOf(cell: RunningCell, instance: number): Promise<object> {
  return vi.waitFor(async () => {
    const { instances = [] } = (await cell.workloads()).find(({ workload }) => workload === 'web') ?? {};
    const moving = instances.filter(({ move }) => move);
    expect(moving).toMatchObject([{ instance, host: 'old', move: { to: 'new' } }]);
    return {
      type: 'instance.started',
      provider: 'new',
      workload: 'web',
      instance,
      claim: moving[0]?.move?.claim,
    };
  }, WAIT_OPTIONS);
}

async function expectWaiting(cell: RunningCell, names: readonly string[]): Promise<void> {
  const waiting = async () =>
    (await cell.workloads()).filter(({ status }) => status === 'waiting').map(({ workload }) => workload);
  await expect.poll(waiting, WAIT_OPTIONS).toEqual(names);
}

function statusesOf(results: readonly Result[], wanted: string): string[] {
  return results.filter(({ id }) => id === wanted).map(({ status }) => status);
}

describeWithServers('a cell whose services are killed', () => {
  it('keeps its queue order and finishes a half-done drain, with exactly one result for each step', async () => {
    const cell = newCell();
    const launchGatewayAndReporter = () =>
      [cell.launch('gateway', '--port=0'), cell.launch('compute-reporter', '--name=this-machine')] as const;
    const firstGatewayAndReporter = launchGatewayAndReporter();
    const { writer, schedulers } = await cell.start();
    await Promise.all(firstGatewayAndReporter.map(({ ready }) => ready));
    for (const message of [
      { type: 'policy.set', policy: { maxMovesPerHost: 1 } },
      host('old', { SLOT: 4 }),
      { type: 'boot', id: 'web', workload: 'web', count: 4, resources: { SLOT: 1 } },
      job('first', 0),
      job('second', 0),
      job('urgent', 1),
      host('new', { SLOT: 4 }),
      { type: 'provider.set', id: 'drain', provider: 'old', status: 'draining' },
    ])
      await cell.sendOne(message);
    await cell.sendOne(await moveOf(cell, 0));
    const secondMove = await moveOf(cell, 1);

    // The changes that create more work arrive while no scheduler is running.
    for (const scheduler of schedulers) await scheduler.stop('SIGKILL');
    await cell.sendTogether([secondMove, host('gpus', { GPU: 1 })]);
    await expectWaiting(cell, ['first', 'second', 'urgent']);
    cell.launch('scheduler');
    await expectWaiting(cell, ['first', 'second']);
    const thirdMove = await moveOf(cell, 2);

    await writer.stop('SIGKILL');
    const answers = cell.sendTogether([thirdMove, host('gpus', { GPU: 2 })]);
    cell.launch('placement-state');
    await answers;
    await expectWaiting(cell, ['second']);

    for (const service of firstGatewayAndReporter) await service.stop('SIGKILL');
    const [gateway] = launchGatewayAndReporter();
    await cell.sendOne(await moveOf(cell, 3));

    const { url } = await logged(gateway, 'ready');
    await expect
      .poll(async () => (await fetch(`${url}/v1/providers/old`)).json(), WAIT_OPTIONS)
      .toMatchObject({ drain: { total: 4, left: 0, moving: 0 }, inventory: { SLOT: { used: 0 } } });
    const results = await cell.results();
    expect(['drain', 'urgent', 'first', 'second', 'web'].map((id) => statusesOf(results, id))).toEqual([
      ['applied', 'drained'],
      ['waiting', 'placed'],
      ['waiting', 'placed'],
      ['waiting'],
      ['placed', ...Array(4).fill(['moving', 'placed']).flat()],
    ]);
  });
});
