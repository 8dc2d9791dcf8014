import { type ArchiveTopic, isArchiveTopic } from '@berth/api';
import type { OutgoingRecord } from '../../log/log.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { ERROR, FORBIDDEN, hasCode } from '../protocol/errors.ts';

/**
 * Finds out which archive topics one writer may use. A cell whose ACLs or topics were made for an earlier release has
 * none, and must go on committing. A refusal is final, because a later record would hide the gap before it.
 */
export class ArchiveAccess {
  readonly #cluster: Cluster;
  readonly #addToTransaction: (topic: ArchiveTopic) => Promise<unknown>;
  readonly #isWritable = new Map<ArchiveTopic, boolean>();

  constructor(cluster: Cluster, addToTransaction: (topic: ArchiveTopic) => Promise<unknown>) {
    this.#cluster = cluster;
    this.#addToTransaction = addToTransaction;
  }

  /** The records without those that Kafka would refuse. It may begin the transaction. */
  async writable(records: readonly OutgoingRecord[]): Promise<OutgoingRecord[]> {
    for (const { topic } of records)
      if (isArchiveTopic(topic) && !this.#isWritable.has(topic)) this.#isWritable.set(topic, await this.#check(topic));
    return records.filter(({ topic }) => !isArchiveTopic(topic) || this.#isWritable.get(topic));
  }

  async #check(topic: ArchiveTopic): Promise<boolean> {
    const [found] = (await this.#cluster.fetchMetadata([topic])).topicMetadata;
    const fix = found?.topicErrorCode === ERROR.unknownTopicOrPartition ? 'create' : await this.#missingRight(topic);
    if (!fix) return true;
    const name = this.#cluster.topicName(topic);
    this.#cluster.logger.warn(`no ${topic} is recorded; ${fix} the topic ${name}, and restart placement-state`);
    return false;
  }

  async #missingRight(topic: ArchiveTopic): Promise<string | undefined> {
    try {
      await this.#addToTransaction(topic);
      return undefined;
    } catch (error) {
      if (hasCode(error, ...FORBIDDEN)) return 'grant Write on';
      throw error;
    }
  }
}
