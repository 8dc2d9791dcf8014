import { expect, it } from 'vitest';
import { freePort, LOOPBACK } from '../../deploy/local/loopback.ts';
import { berth, folderWith } from '../cli/berth.fixture.ts';
import { newCell } from './cell.fixture.ts';
import { describeWithServers } from './servers.ts';

const HOSTS = 2500;

describeWithServers('a fleet in files, on Kafka and Redis', () => {
  it('is applied in several parts as one commit, and a new leader knows what the apply made', async () => {
    const cell = newCell();
    const port = await freePort();
    const gateway = cell.launch('gateway', `--port=${port}`, `--data-dir=${await folderWith()}`);
    const writer = cell.launch('placement-state');
    await Promise.all([writer.ready, gateway.ready]);
    const rows = Array.from({ length: HOSTS }, (_, index) => `${`h${index}`.padEnd(250, 'x')},8,256G,general\n`);
    const run = async (command: string, from: number) =>
      berth([command, '-', '--prune', '--json', '--url', `http://${LOOPBACK}:${port}`], {
        input: `name,cpus,memory,aggregates\n${rows.slice(from).join('')}`,
      });

    expect(await run('apply', 0)).toMatchObject({ exitCode: 0 });
    expect((await cell.results()).map(({ status }) => status)).toEqual(['applied', 'applied']);
    const records = await cell.read<{ type: string } | null>('ledger');
    const types = records.map((record) => record?.type);
    expect(types.slice(types.indexOf('provider'), types.lastIndexOf('membership'))).not.toContain('commit');
    expect(types.filter((type) => type === 'membership').length).toBe(HOSTS);

    await writer.stop('SIGTERM');
    await cell.launch('placement-state').ready;
    expect(JSON.parse((await run('apply', 1)).stdout)).toMatchObject({
      applied: true,
      changes: [{ action: 'remove' }],
    });
    expect((await cell.providers()).length).toBe(HOSTS - 1);
  });
});
