import { randomBytes, randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { ProviderDocument, Result, Topic, WorkloadDocument } from '@berth/api';
import { systemClock } from '@berth/base';
import { LogClient } from '@berth/client';
import { readAllProviders, readAllWorkloads, type ScenarioDriver } from '@berth/simulator';
import { KafkaLog, type LogRecord, RedisView } from '@berth/transport';
import { pino } from 'pino';
import type { SupervisedProcess } from '../../deploy/local/child-process.ts';
import { startService } from '../../deploy/local/service-process.ts';
import { at, readToEnd } from '../../packages/transport/src/testing/records.fixture.ts';
import type { Servers } from '../integration/servers.ts';

/** Options for `expect.poll` and `vi.waitFor`. Only a real failure takes this long, however loaded the machine is. */
export const WAIT_OPTIONS = { timeout: 100_000, interval: 50 };

export type ServiceName = 'placement-state' | 'scheduler' | 'gateway' | 'compute-reporter';

/** A cell on real Kafka and Redis: its services as child processes, and a client that talks to them. */
export class RunningCell implements ScenarioDriver {
  readonly name: string;
  readonly log: KafkaLog;
  readonly view: RedisView;
  readonly services: SupervisedProcess[] = [];
  readonly variables: Record<string, string>;
  readonly #stopping = new AbortController();
  readonly #client: LogClient;
  readonly #clientRun: Promise<void>;
  #lastSequence = 0;

  /**
   * The client creates the topics immediately, so a test that wants other topic settings must create those topics
   * first.
   */
  constructor({ kafkaBrokers, redisUrl }: Servers, name = uniqueCellName()) {
    const logger = pino({ enabled: false });
    this.name = name;
    this.log = new KafkaLog({ brokers: kafkaBrokers, cell: name, logger });
    this.view = new RedisView({ url: redisUrl, cell: name, logger });
    this.variables = {
      BERTH_KAFKA_BROKERS: kafkaBrokers.join(),
      BERTH_REDIS_URL: redisUrl,
      BERTH_CELL: name,
    };
    this.#client = new LogClient(
      { log: this.log, newId: randomUUID, timeoutMs: WAIT_OPTIONS.timeout },
      { clock: systemClock, random: Math.random, logger, signal: this.#stopping.signal },
    );
    this.#clientRun = this.#client.run();
  }

  /** Starts a service without waiting for it. */
  launch(service: ServiceName, ...flags: string[]): SupervisedProcess {
    const started = startService([service, ...flags], { variables: this.variables });
    this.services.push(started);
    return started;
  }

  /** Starts placement-state and the schedulers, and waits until they are ready. */
  async start(schedulerCount = 1): Promise<{ writer: SupervisedProcess; schedulers: SupervisedProcess[] }> {
    const writer = this.launch('placement-state');
    const schedulers = Array.from({ length: schedulerCount }, () => this.launch('scheduler'));
    await Promise.all([writer, ...schedulers].map(({ ready }) => ready));
    return { writer, schedulers };
  }

  async *send(messages: readonly unknown[]): AsyncIterable<Result> {
    for await (const result of this.#client.send(messages)) yield this.#trackSequence(result);
  }

  async sendTogether(messages: readonly unknown[]): Promise<Result[]> {
    return (await this.#client.sendTogether(messages)).map((result) => this.#trackSequence(result));
  }

  async sendOne(message: unknown): Promise<Result> {
    return (await this.sendTogether([message]))[0] as Result;
  }

  /** Waits until the view reflects every result that this client has received. The view is written after the commit. */
  async untilViewIsFresh(): Promise<void> {
    for (;;) {
      const head = await this.view.head().catch(() => undefined);
      if (head?.complete && head.sequence >= this.#lastSequence) return;
      await delay(WAIT_OPTIONS.interval, undefined, { signal: this.#stopping.signal });
    }
  }

  async workloads(): Promise<WorkloadDocument[]> {
    await this.untilViewIsFresh();
    return readAllWorkloads(this.view);
  }

  async providers(): Promise<ProviderDocument[]> {
    await this.untilViewIsFresh();
    return readAllProviders(this.view);
  }

  advance(): Promise<void> {
    return Promise.reject(new Error('time on Kafka and Redis is real, and cannot be advanced'));
  }

  /** Every result so far, for any caller, partition by partition. */
  results(): Promise<Result[]> {
    return this.read<Result>('results');
  }

  /** The committed values in a topic, without tombstones. */
  async read<Value>(topic: Topic): Promise<Value[]> {
    const partitions: LogRecord[][] = [];
    for (const partition of (await this.log.endOffsets(topic)).keys())
      partitions.push(await readToEnd(this.log, at(topic, 0, partition)));
    return partitions.flat().flatMap(({ value }) => (value ? [JSON.parse(String(value))] : []));
  }

  /** Stops the cell's own client, which otherwise reads every result. */
  stopClient(): Promise<void> {
    this.#stopping.abort();
    return this.#clientRun;
  }

  async stop(): Promise<void> {
    await Promise.all([this.stopClient(), ...this.services.map((service) => service.stop())]);
    await Promise.all([this.log.close(), this.view.close()]);
  }

  #trackSequence(result: Result): Result {
    this.#lastSequence = Math.max(this.#lastSequence, result.sequence ?? 0);
    return result;
  }
}

/** Cells share no data, so tests that each use their own cell can share the servers. */
export function uniqueCellName(): string {
  return `test-${randomBytes(6).toString('hex')}`;
}
