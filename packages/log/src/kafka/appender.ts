import type { Position } from '@berth/contracts';
import type { OutgoingRecord } from '../log.ts';
import { type Channel, mayPass } from './channel.ts';
import type { Cluster } from './cluster.ts';
import { route } from './partitioner.ts';
import { Producer } from './producer.ts';
import { SEND_BYTES, SEND_RECORDS, sizeOf } from './sends.ts';

const MOST_WAITING_CALLS = 100_000;

interface Call {
  readonly records: readonly OutgoingRecord[];
  readonly resolve: (positions: Position[]) => void;
  readonly reject: (error: unknown) => void;
}

/** Appends in the order of the calls. Those that arrive during a send share the next one. */
export class Appender {
  readonly #cluster: Cluster;
  readonly #channel: Channel;
  readonly #waiting: Call[] = [];
  #producer: Producer | undefined;
  #draining = false;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.#channel = cluster.channel();
  }

  async append(records: readonly OutgoingRecord[]): Promise<Position[]> {
    if (this.#waiting.length >= MOST_WAITING_CALLS) throw new Error('too many appends are waiting for Kafka');
    return await new Promise((resolve, reject) => {
      this.#waiting.push({ records, resolve, reject });
      if (!this.#draining) void this.#drain();
    });
  }

  async #drain(): Promise<void> {
    this.#draining = true;
    while (this.#waiting.length > 0) await this.#serve(this.#takeCalls());
    this.#draining = false;
  }

  /** The first call, and as many more as fit in one send. So a record that is too large fails only its own call. */
  #takeCalls(): Call[] {
    let count = 0;
    let bytes = 0;
    const overflow = this.#waiting.findIndex(({ records }, index) => {
      count += records.length;
      for (const record of records) bytes += sizeOf(record);
      return index > 0 && (count > SEND_RECORDS || bytes > SEND_BYTES);
    });
    return this.#waiting.splice(0, overflow === -1 ? this.#waiting.length : overflow);
  }

  async #serve(calls: readonly Call[]): Promise<void> {
    try {
      const positions = await this.#write(calls.flatMap(({ records }) => records));
      for (const { records, resolve } of calls) resolve(positions.splice(0, records.length));
    } catch (error) {
      this.#producer = undefined;
      // In an outage those behind would each wait seconds more, only to learn the same.
      const behind = mayPass(error) ? this.#waiting.splice(0) : [];
      for (const { reject } of [...calls, ...behind]) reject(error);
    }
  }

  async #write(records: readonly OutgoingRecord[]): Promise<Position[]> {
    const routed = await this.#cluster.retry(this.#channel, () => route(this.#cluster, records));
    this.#producer ??= await this.#cluster.retry(this.#channel, () => this.#newProducer());
    return await this.#producer.write(routed);
  }

  async #newProducer(): Promise<Producer> {
    const request = { transactionalId: undefined, transactionTimeout: 0 };
    const { producerId, producerEpoch } = await this.#cluster.ask('InitProducerId', request);
    return new Producer(this.#cluster, this.#channel, { producerId, producerEpoch });
  }
}
