import { join } from 'node:path';
import { topicName } from '@berth/api';
import { type Commit, STATE_INPUTS, type WindowEntity } from '@berth/state';
import { readBackupFile } from '@berth/state/backup';
import { expect, it } from 'vitest';
import { ExternalKafkaClient } from '../../packages/transport/src/testing/external-client.fixture.ts';
import { berth, folderWith, up } from '../cli/berth.fixture.ts';
import type { RunningCell } from '../harness/running-cell.ts';
import { expectStoredCell, storedFile, storedLedger } from '../stored/stored.fixture.ts';
import { newCell } from './cell.fixture.ts';
import { describeWithServers, servers } from './servers.ts';

/** Pads each input topic to the position that the ledger records for it. The padding counts as already read. */
async function fillInputs(cell: RunningCell): Promise<void> {
  const records = await cell.read<Commit | WindowEntity>('ledger');
  const { positions } = records.at(-1) as Commit;
  const floors = new Map(records.flatMap((each) => (each.type === 'window' ? [[each.partition, each.floor]] : [])));
  const filler = (length: number, partition = 0) => Array.from({ length }, () => ({ partition, value: 'read' }));
  const producer = await new ExternalKafkaClient(servers().kafkaBrokers).producer({});
  await producer.sendBatch({
    topicMessages: [
      ...STATE_INPUTS.map((topic) => ({
        topic: topicName(cell.name, topic),
        messages: filler(positions[topic]),
      })),
      {
        topic: topicName(cell.name, 'requests'),
        messages: [...floors].flatMap(([partition, floor]) => filler(floor, partition)),
      },
    ],
  });
}

describeWithServers('stored data on Kafka', () => {
  it('opens a ledger of format 1', async () => {
    const cell = newCell();
    await cell.log.connect();
    await (await cell.log.writer()).commit(await storedLedger());
    await fillInputs(cell);

    await expectStoredCell((await up(cell.variables)).url, 'ledger');
    expect(await cell.read('dead-letters')).toEqual([]);
  });

  it("restores an embedded cell's backup, refuses a second, and backs the new cell up", async () => {
    const { variables: env } = newCell();
    const restore = () => berth(['restore', storedFile('backup.jsonl')], { env });
    expect(await restore()).toMatchObject({ exitCode: 0 });
    await expectStoredCell((await up(env)).url, 'folder');

    const file = join(await folderWith(), 'backup.jsonl');
    expect(await Promise.all([restore(), berth(['backup', file], { env }), berth(['audit'], { env })])).toMatchObject([
      { exitCode: 1, stderr: expect.stringContaining('it has state') },
      { exitCode: 0 },
      { exitCode: 0 },
    ]);
    expect((await readBackupFile(file)).entities).toContainEqual(expect.objectContaining({ workload: 'fits' }));
  });
});
