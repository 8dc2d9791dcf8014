import type { Position } from '@berth/api';
import { groupBy } from '@berth/base';
import type { LogWriter, OutgoingRecord } from '../../log/log.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { Api, Request, Response } from '../protocol/apis.ts';
import { assignPartitions } from './batching.ts';
import { IdempotentProducer } from './producer.ts';

const TRANSACTION_TIMEOUT_MS = 10_000;

/** Opens the cell's transactional writer. Its commits run one at a time, and a failure closes it. */
export async function openWriter(cluster: Cluster): Promise<LogWriter> {
  const pool = cluster.newPool();
  const transactionalId = `${cluster.cell}.placement-state`;
  const sendToCoordinator = <Name extends Api>(api: Name, request: Request<Name>): Promise<Response<Name>> =>
    cluster.retry(pool, async () => pool.send(await cluster.coordinator('transaction', transactionalId), api, request));

  // InitProducerId bumps the epoch, which fences every earlier writer and aborts any transaction left open.
  const init = { transactionalId, transactionTimeout: TRANSACTION_TIMEOUT_MS };
  const { producerId, producerEpoch } = await sendToCoordinator('InitProducerId', init).catch((error: unknown) => {
    pool.close();
    throw error;
  });
  const identity = { transactionalId, producerId, producerEpoch };
  const producer = new IdempotentProducer(cluster, pool, identity);

  async function transact(records: readonly OutgoingRecord[]): Promise<Position> {
    if (records.length === 0) throw new Error('a commit needs at least one record');
    const partitioned = await cluster.retry(pool, () => assignPartitions(cluster, records));
    const topics = [...groupBy(partitioned, ({ topic }) => topic)].map(([topic, ofTopic]) => ({
      topic: cluster.topicName(topic),
      partitions: [...new Set(ofTopic.map(({ partition }) => partition))],
    }));
    await sendToCoordinator('AddPartitionsToTxn', { ...identity, topics });
    const positions = await producer.write(partitioned);
    await sendToCoordinator('EndTxn', { ...identity, transactionResult: true });
    return positions.at(-1) as Position;
  }

  let lastCommit: Promise<unknown> = Promise.resolve();
  return {
    commit(records) {
      const commit = lastCommit.then(() => transact(records));
      lastCommit = commit.catch(pool.close);
      return commit;
    },
    close: async () => pool.close(),
  };
}
