import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { LogClient } from '@berth/client';
import type { ProviderDocument, Result, Topic, WorkloadDocument } from '@berth/contracts';
import { KafkaLog, type LogRecord } from '@berth/log';
import { systemClock } from '@berth/runtime';
import { type Driver, readProviders, readWorkloads } from '@berth/simulator';
import { RedisView } from '@berth/view';
import { pino } from 'pino';
import { startService } from '../../deploy/local/service-process.ts';
import type { TetheredProcess } from '../../deploy/local/tethered-process.ts';
import { at, readToEnd } from '../../packages/log/src/reading.fixture.ts';
import type { Servers } from './servers.ts';
import { uniqueCell } from './unique-cell.ts';

/** Only a fault takes this long, however loaded the machine is. */
export const PATIENCE = { timeout: 100_000, interval: 50 };

export type ServiceName = 'placement-state' | 'scheduler' | 'gateway' | 'compute-reporter';

/** A cell on Kafka and Redis: its services, each a process of its own, and a caller that talks to them. */
export class RunningCell implements Driver {
  readonly name: string;
  readonly log: KafkaLog;
  readonly view: RedisView;
  readonly services: TetheredProcess[] = [];
  readonly variables: Record<string, string>;
  readonly #stopping = new AbortController();
  readonly #client: LogClient;
  readonly #clientRun: Promise<void>;
  #lastSequence = 0;

  /** Its caller creates the topics at once, so any that a test wants otherwise must exist before. */
  constructor({ kafkaBrokers, redisUrl }: Servers, name = uniqueCell()) {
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
      { log: this.log, newId: randomUUID, timeoutMs: PATIENCE.timeout },
      { clock: systemClock, random: Math.random, logger, signal: this.#stopping.signal },
    );
    this.#clientRun = this.#client.run();
  }

  /** Starts a service without waiting for it. */
  launch(service: ServiceName, ...flags: string[]): TetheredProcess {
    const started = startService([service, ...flags], { variables: this.variables });
    this.services.push(started);
    return started;
  }

  /** Starts placement-state and the schedulers, and waits until they are ready. */
  async start(schedulerCount = 1): Promise<{ writer: TetheredProcess; schedulers: TetheredProcess[] }> {
    const writer = this.launch('placement-state');
    const schedulers = Array.from({ length: schedulerCount }, () => this.launch('scheduler'));
    await Promise.all([writer, ...schedulers].map(({ ready }) => ready));
    return { writer, schedulers };
  }

  async *send(messages: readonly unknown[]): AsyncIterable<Result> {
    for await (const result of this.#client.send(messages)) yield this.#note(result);
  }

  async sendTogether(messages: readonly unknown[]): Promise<Result[]> {
    return (await this.#client.sendTogether(messages)).map((result) => this.#note(result));
  }

  async sendOne(message: unknown): Promise<Result> {
    return (await this.sendTogether([message]))[0] as Result;
  }

  /** Waits until the view holds every result that this caller has had. The view is written after the commit. */
  async untilViewIsFresh(): Promise<void> {
    for (;;) {
      const head = await this.view.head().catch(() => undefined);
      if (head?.complete && head.sequence >= this.#lastSequence) return;
      await delay(PATIENCE.interval, undefined, { signal: this.#stopping.signal });
    }
  }

  async workloads(): Promise<WorkloadDocument[]> {
    await this.untilViewIsFresh();
    return readWorkloads(this.view);
  }

  async providers(): Promise<ProviderDocument[]> {
    await this.untilViewIsFresh();
    return readProviders(this.view);
  }

  advance(): Promise<void> {
    return Promise.reject(new Error('time on Kafka and Redis is real, and cannot be advanced'));
  }

  /** Every result so far, to whomever, partition by partition. */
  results(): Promise<Result[]> {
    return this.read<Result>('results');
  }

  /** The committed values in a topic, without tombstones. */
  async read<Value>(topic: Topic): Promise<Value[]> {
    const partitions: LogRecord[][] = [];
    for (const partition of (await this.log.ends(topic)).keys())
      partitions.push(await readToEnd(this.log, at(topic, 0, partition)));
    return partitions.flat().flatMap(({ value }) => (value ? [JSON.parse(String(value))] : []));
  }

  /** Ends its own caller, which otherwise reads every result. */
  stopCalling(): Promise<void> {
    this.#stopping.abort();
    return this.#clientRun;
  }

  async stop(): Promise<void> {
    await Promise.all([this.stopCalling(), ...this.services.map((service) => service.stop())]);
    await Promise.all([this.log.close(), this.view.close()]);
  }

  #note(result: Result): Result {
    this.#lastSequence = Math.max(this.#lastSequence, result.sequence ?? 0);
    return result;
  }
}
