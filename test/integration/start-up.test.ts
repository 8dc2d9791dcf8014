import { topicName } from '@berth/api';
import { COMMIT_KEY } from '@berth/state';
import { expect, it } from 'vitest';
import { ExternalKafkaClient } from '../../packages/transport/src/testing/external-client.fixture.ts';
import { record } from '../../packages/transport/src/testing/records.fixture.ts';
import { BOOT, berth, HOST } from '../cli/berth.fixture.ts';
import { uniqueCellName } from '../harness/running-cell.ts';
import { logged, newCell } from './cell.fixture.ts';
import { describeWithServers, servers } from './servers.ts';

const ERROR_LEVEL = 50;

async function expectRefusal(cell: string, message: RegExp): Promise<void> {
  const { kafkaBrokers, redisUrl } = servers();
  const env = { BERTH_KAFKA_BROKERS: kafkaBrokers.join(), BERTH_REDIS_URL: redisUrl, BERTH_CELL: cell };
  const refusal = { exitCode: 1, stderr: expect.stringMatching(message) };
  const services = ['placement-state', 'scheduler'].map((service) => berth([service], { env }));
  expect(await Promise.all(services)).toMatchObject([refusal, refusal]);
}

describeWithServers('the services at their start', () => {
  it('refuse a ledger that is not compacted and has several partitions, and name both', async () => {
    const name = uniqueCellName();
    const settings = { 'cleanup.policy': 'delete', 'max.message.bytes': '8388608' };
    await new ExternalKafkaClient(servers().kafkaBrokers).createTopic(topicName(name, 'ledger'), 2, settings);
    await expectRefusal(name, /ledger has 2 partitions.*Also, .*ledger has cleanup.policy=delete/);
  });

  it('refuse a ledger of a newer format, and write nothing to it', async () => {
    const cell = newCell();
    await cell.log.connect();
    await cell.log.append([record('ledger', '{"v":3,"type":"commit"}', COMMIT_KEY)]);
    await expectRefusal(cell.name, /the ledger has format 3, and this release reads formats up to 2/);
    expect(await cell.log.endOffsets('ledger')).toEqual([1]);
  });

  it('log an error for input that expired unread, and serve what follows it', async () => {
    const cell = newCell();
    await cell.log.connect();
    const lost = await cell.log.append([record('commands', '{}'), record('requests', '{}', BOOT.workload)]);
    const admin = await new ExternalKafkaClient(servers().kafkaBrokers).admin();
    for (const { topic, partition } of lost) {
      // kafkajs can delete records only from a topic that it has already looked up.
      await admin.fetchTopicOffsets(topicName(cell.name, topic));
      await admin.deleteTopicRecords({
        topic: topicName(cell.name, topic),
        partitions: [{ partition, offset: '1' }],
      });
    }

    const [writer, scheduler] = [cell.launch('placement-state'), cell.launch('scheduler')];

    const errorEntry = { level: ERROR_LEVEL, expired: 1 };
    expect(await logged(writer, 'records expired')).toMatchObject({ ...errorEntry, topic: 'commands' });
    expect(await logged(scheduler, 'records expired')).toMatchObject({ ...errorEntry, topic: 'requests' });
    await cell.sendOne(HOST);
    expect(await cell.sendOne(BOOT)).toMatchObject({ status: 'placed' });
  });
});
