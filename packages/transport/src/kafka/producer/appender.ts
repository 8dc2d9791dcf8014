import type { Position } from '@berth/api';
import type { OutgoingRecord } from '../../log/log.ts';
import { type Cluster, isRetriable } from '../cluster/cluster.ts';
import type { ConnectionPool } from '../cluster/connection-pool.ts';
import { assignPartitions, MAX_SEND_BYTES, sizeOf } from './batching.ts';
import { IdempotentProducer } from './producer.ts';

const MAX_WAITING_CALLS = 100_000;

interface AppendCall {
  readonly records: readonly OutgoingRecord[];
  readonly resolve: (positions: Position[]) => void;
  readonly reject: (error: unknown) => void;
}

/** Appends records in the order of the calls. Calls that arrive during a send are combined into the next send. */
export class Appender {
  readonly #cluster: Cluster;
  readonly #pool: ConnectionPool;
  readonly #waiting: AppendCall[] = [];
  #producer: IdempotentProducer | undefined;
  #draining = false;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.#pool = cluster.newPool();
  }

  async append(records: readonly OutgoingRecord[]): Promise<Position[]> {
    if (this.#waiting.length >= MAX_WAITING_CALLS) throw new Error('too many appends are waiting for Kafka');
    return await new Promise((resolve, reject) => {
      this.#waiting.push({ records, resolve, reject });
      if (!this.#draining) void this.#drain();
    });
  }

  async #drain(): Promise<void> {
    this.#draining = true;
    while (this.#waiting.length > 0) {
      // Waited out here, so that a throttle doesn't use up the time for retries.
      await this.#pool.untilUnthrottled();
      await this.#sendCalls(this.#takeCalls());
    }
    this.#draining = false;
  }

  /** Takes as many calls as fit in one send, and at least one. An oversized record thus fails only its own call. */
  #takeCalls(): AppendCall[] {
    if (this.#waiting.length === 1) return this.#waiting.splice(0);
    let bytes = 0;
    const overflow = this.#waiting.findIndex(({ records }, index) => {
      for (const record of records) bytes += sizeOf(record);
      return index > 0 && bytes > MAX_SEND_BYTES;
    });
    return this.#waiting.splice(0, overflow === -1 ? this.#waiting.length : overflow);
  }

  async #sendCalls(calls: readonly AppendCall[]): Promise<void> {
    try {
      const records = calls.flatMap((call) => call.records);
      const partitioned = await this.#cluster.retry(this.#pool, () => assignPartitions(this.#cluster, records));
      this.#producer ??= await this.#cluster.retry(this.#pool, () => this.#newProducer());
      const positions = await this.#producer.write(partitioned);
      for (const { records, resolve } of calls) resolve(positions.splice(0, records.length));
    } catch (error) {
      this.#producer = undefined;
      // In an outage, fail the queued calls too. Each would otherwise wait several more seconds for the same error.
      const behind = isRetriable(error) ? this.#waiting.splice(0) : [];
      for (const { reject } of [...calls, ...behind]) reject(error);
    }
  }

  async #newProducer(): Promise<IdempotentProducer> {
    const request = { transactionalId: undefined, transactionTimeout: 0 };
    const { producerId, producerEpoch } = await this.#cluster.sendToAny('InitProducerId', request);
    return new IdempotentProducer(this.#cluster, this.#pool, { producerId, producerEpoch });
  }
}
