import type { Position } from '@berth/api';
import { groupBy } from '@berth/base';
import type { LogWriter, OutgoingRecord } from '../../log/log.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { Api, Request, Response } from '../protocol/apis.ts';
import { ArchiveAccess } from './archive-access.ts';
import { assignPartitions } from './batching.ts';
import { IdempotentProducer } from './producer.ts';

const TRANSACTION_TIMEOUT_MS = 10_000;

/** Opens the cell's transactional writer. Its commits run one at a time, and a failure closes it. */
export async function openWriter(cluster: Cluster): Promise<LogWriter> {
  // Records go on connections of their own, so that a quota on their bytes can't hold back the end of a transaction.
  const [pool, recordsPool] = [cluster.newPool(), cluster.newPool()];
  const close = (): void => {
    pool.close();
    recordsPool.close();
  };
  const transactionalId = `${cluster.cell}.placement-state`;
  const sendToCoordinator = <Name extends Api>(api: Name, request: Request<Name>): Promise<Response<Name>> =>
    cluster.retry(pool, async () => pool.send(await cluster.coordinator('transaction', transactionalId), api, request));

  // InitProducerId bumps the epoch, which fences every earlier writer and aborts any transaction left open.
  const init = { transactionalId, transactionTimeout: TRANSACTION_TIMEOUT_MS };
  const { producerId, producerEpoch } = await sendToCoordinator('InitProducerId', init).catch((error: unknown) => {
    close();
    throw error;
  });
  const identity = { transactionalId, producerId, producerEpoch };
  const producer = new IdempotentProducer(cluster, recordsPool, identity);
  const archives = new ArchiveAccess(cluster, (topic) =>
    sendToCoordinator('AddPartitionsToTxn', {
      ...identity,
      topics: [{ topic: cluster.topicName(topic), partitions: [0] }],
    }),
  );
  let lastLedgerOffset = -1;

  async function transact(records: readonly OutgoingRecord[]): Promise<Position> {
    if (records.length === 0) throw new Error('a commit needs at least one record');
    // Waited out before the transaction begins, because its timeout would run meanwhile.
    await recordsPool.untilUnthrottled();
    const writable = await cluster.retry(pool, () => archives.writable(records));
    const partitioned = await cluster.retry(pool, () => assignPartitions(cluster, writable));
    const topics = [...groupBy(partitioned, ({ topic }) => topic)].map(([topic, ofTopic]) => ({
      topic: cluster.topicName(topic),
      partitions: [...new Set(ofTopic.map(({ partition }) => partition))],
    }));
    await sendToCoordinator('AddPartitionsToTxn', { ...identity, topics });
    const positions = await producer.write(partitioned);
    // Kafka itself notices lost records by their sequence numbers, unless the new leader knows nothing of this writer.
    const ledgerOffset = positions.find(({ topic }) => topic === 'ledger')?.offset ?? Number.POSITIVE_INFINITY;
    if (ledgerOffset <= lastLedgerOffset) throw new Error(`Kafka has lost the end of ${cluster.topicName('ledger')}`);
    lastLedgerOffset = positions.findLast(({ topic }) => topic === 'ledger')?.offset ?? lastLedgerOffset;
    const last = positions.at(-1) as Position;
    const leaders = await cluster.retry(pool, () => cluster.leaders(last.topic));
    await sendToCoordinator('EndTxn', { ...identity, transactionResult: true });
    cluster.lastCommit = {
      next: { ...last, offset: last.offset + 1 },
      leaderEpoch: leaders[last.partition]?.epoch ?? -1,
    };
    return last;
  }

  let lastCommit: Promise<unknown> = Promise.resolve();
  return {
    commit(records) {
      const commit = lastCommit.then(() => transact(records));
      lastCommit = commit.catch(close);
      return commit;
    },
    close: async () => close(),
  };
}
