import { expect, it } from 'vitest';
import { WAIT_OPTIONS } from '../harness/running-cell.ts';
import { newCell } from './cell.fixture.ts';
import { describeWithServers } from './servers.ts';

const [BATCHES, BOOTS, SLOTS] = [6, 500, 2500];

describeWithServers('over Kafka and Redis', () => {
  it('each boot of a batch is answered once, though the scheduler and placement-state are killed midway', async () => {
    const cell = newCell();
    const { writer, schedulers } = await cell.start();
    await cell.sendOne({ type: 'policy.set', policy: { solver: 'milp', solverBudgetMs: 200 } });
    await cell.sendTogether(
      Array.from({ length: 50 }, (_, host) => ({
        type: 'provider.inventory',
        provider: `h${host}`,
        inventory: { VCPU: SLOTS / 50 },
      })),
    );
    const answers = cell.sendTogether(
      Array.from({ length: BATCHES }, (_, batch) => ({
        type: 'batch',
        boots: Array.from({ length: BOOTS }, (_, boot) => ({
          workload: `w${batch}-${boot}`,
          resources: { VCPU: 1 },
        })),
      })),
    );
    await expect
      .poll(async () => (await cell.log.endOffsets('claims'))[0], { ...WAIT_OPTIONS, interval: 5 })
      .toBeGreaterThan(BATCHES);
    await Promise.all([writer, ...schedulers].map((service) => service.stop('SIGKILL')));
    await cell.start();

    expect((await answers).map(({ status, boots }) => [status, boots?.length])).toEqual(
      Array(BATCHES).fill(['applied', BOOTS]),
    );
    const results = (await cell.results()).filter(({ position }) => position?.startsWith('requests'));
    expect(results.length).toBe(BATCHES * (BOOTS + 1));
    expect(results.filter(({ status }) => status === 'placed').length).toBe(SLOTS);
  });
});
