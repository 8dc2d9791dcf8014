import { expect, it } from 'vitest';
import { berth } from '../cli/berth.fixture.ts';
import { uniqueCellName } from '../harness/running-cell.ts';
import { newCell } from './cell.fixture.ts';
import { describeWithServers, servers } from './servers.ts';

function audit(cell: string) {
  const { kafkaBrokers, redisUrl } = servers();
  return berth(['audit', '--json', '--cell', cell, '--kafka-brokers', kafkaBrokers.join(), '--redis-url', redisUrl]);
}

describeWithServers('berth audit over Kafka and Redis', () => {
  it('passes a busy cell, and finds forged data in its view and its ledger', async () => {
    const cell = newCell();
    const { writer } = await cell.start();
    await cell.sendOne({ type: 'provider.inventory', provider: 'h1', inventory: { VCPU: 4 } });
    await cell.untilViewIsFresh();
    let isAuditing = true;
    const auditing = audit(cell.name).finally(() => {
      isAuditing = false;
    });
    while (isAuditing) {
      await cell.sendOne({ type: 'boot', workload: 'web', count: 2, resources: { VCPU: 2 } });
      await cell.sendOne({ type: 'release', workload: 'web' });
    }
    const busy = await auditing;
    expect(busy).toMatchObject({ exitCode: 0, stderr: '' });
    expect(JSON.parse(busy.stdout)).toMatchObject({ violations: [], view: { sequence: expect.any(Number) } });

    await cell.sendOne({ type: 'boot', workload: 'web', resources: { VCPU: 4 } });
    await cell.untilViewIsFresh();
    await writer.stop();
    const { head, rows } = await cell.view.get([['workloads', 'web']]);
    await cell.view.write(head, head, [{ table: 'workloads', key: 'ghost', value: '{}' }]);
    const last = (await cell.read<{ sequence: number }>('ledger')).at(-1);
    const grown = { ...JSON.parse(String(rows[0]?.split('\n')[1])), allocations: { h1: { VCPU: 5 } } };
    const commit = { ...last, sequence: Number(last?.sequence) + 1, changes: 1 };
    await cell.log.append([
      { topic: 'ledger', key: '["instance","web",0]', value: JSON.stringify(grown) },
      { topic: 'ledger', key: '["commit"]', value: JSON.stringify(commit) },
    ]);
    const planted = await audit(cell.name);
    expect(planted.exitCode).toBe(1);
    expect(JSON.parse(planted.stdout).violations).toMatchObject([{ rule: 'capacity' }, { rule: 'view' }]);
  });

  it('fails on a cell that does not exist', async () => {
    expect(await audit(uniqueCellName())).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/^can't audit .*: there is no topic .*ledger/),
    });
  });
});
