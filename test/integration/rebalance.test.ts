import { startReports } from '@berth/api';
import { audit } from '@berth/audit';
import { expect, it, vi } from 'vitest';
import { NEVER_ABORTED } from '../../packages/transport/src/testing/records.fixture.ts';
import { WAIT_OPTIONS } from '../harness/running-cell.ts';
import { boot, host } from '../scenarios/cluster.fixture.ts';
import { newCell, serveInProcess } from './cell.fixture.ts';
import { describeWithServers } from './servers.ts';

describeWithServers('a rebalance in steps', () => {
  it('keeps to its budget and ends once, although other services take over in the middle', async () => {
    const cell = newCell();
    const stopFirstServices = serveInProcess(cell);
    const finishTheOnlyMove = async () => {
      const reports = await vi.waitFor(async () => {
        const found = startReports(await cell.workloads());
        expect(found).not.toEqual([]);
        return found;
      }, WAIT_OPTIONS);
      expect(reports).toMatchObject([{ provider: 'h2' }]);
      await cell.sendTogether(reports);
    };
    for (const message of [host('h1', 6), boot('db', 1, { count: 6, maxMoving: 1 }), host('h2', 6)])
      await cell.sendOne(message);
    await cell.sendTogether(startReports(await cell.workloads()));

    expect((await cell.sendOne({ type: 'rebalance', id: 'even', goal: 'spread' })).moves).toHaveLength(3);
    await finishTheOnlyMove();
    await stopFirstServices();
    serveInProcess(cell);
    await finishTheOnlyMove();
    await finishTheOnlyMove();

    expect((await cell.results()).filter(({ id }) => id === 'even')).toMatchObject([
      { status: 'moving' },
      { status: 'rebalanced', progress: { total: 3, done: 3 } },
    ]);
    expect((await audit(cell.log, cell.view, NEVER_ABORTED)).violations).toEqual([]);
  });
});
