import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Topic, topicName } from '@berth/api';
import { onTestFailed, onTestFinished, vi } from 'vitest';
import { formatLogTail, type SupervisedProcess } from '../../../deploy/local/child-process.ts';
import { freePort, LOOPBACK } from '../../../deploy/local/loopback.ts';
import { parseLogLine } from '../../../deploy/local/service-process.ts';
import { ExternalKafkaClient } from '../../../packages/transport/src/testing/external-client.fixture.ts';
import { RunningCell, type ServiceName, WAIT_OPTIONS } from '../../harness/running-cell.ts';
import { type OwnServers, startServers } from './servers.ts';
import { FLEET, Traffic } from './traffic.ts';

const CELL = 'berth';
const SERVICES: readonly ServiceName[] = [
  'placement-state',
  'placement-state',
  'scheduler',
  'scheduler',
  'gateway',
  'compute-reporter',
];

/** With these settings Kafka compacts the ledger within seconds, and drops its tombstones soon after. */
const EAGER_COMPACTION = {
  'cleanup.policy': 'compact',
  'max.message.bytes': '8388608',
  'segment.ms': '1000',
  'min.cleanable.dirty.ratio': '0.01',
  'delete.retention.ms': '10000',
};

export interface DeploymentOptions {
  readonly brokers?: number;
  readonly eagerCompaction?: boolean;
}

/** Starts a cell on its own servers, with a standby and two schedulers, and puts it under load until the test ends. */
export async function startDeployment({
  brokers = 1,
  eagerCompaction = false,
}: DeploymentOptions = {}): Promise<Deployment> {
  const servers = await startServers(brokers);
  const externalClient = new ExternalKafkaClient(servers.brokers.map(({ address }) => address));
  if (eagerCompaction) await externalClient.createTopic(topicName(CELL, 'ledger'), 1, EAGER_COMPACTION);
  const deployment = new Deployment(servers, externalClient, await freePort());
  await deployment.start();
  return deployment;
}

export class Deployment {
  readonly servers: OwnServers;
  readonly redisUrl: string;
  readonly url: string;
  readonly cell: RunningCell;
  readonly externalClient: ExternalKafkaClient;
  readonly traffic: Traffic;
  /** The services that the test has not killed. */
  readonly running = new Set<SupervisedProcess>();
  /** The last log line of each service that exited although the test did not kill it. */
  readonly unexpectedExits: string[] = [];
  readonly #flags: Partial<Record<ServiceName, string[]>>;
  readonly #fleetFile: string;

  constructor(servers: OwnServers, externalClient: ExternalKafkaClient, gatewayPort: number) {
    const kafkaBrokers = servers.brokers.map(({ address }) => address);
    this.servers = servers;
    this.redisUrl = `redis://${servers.redis.address}`;
    this.url = `http://${LOOPBACK}:${gatewayPort}`;
    this.cell = new RunningCell({ kafkaBrokers, redisUrl: this.redisUrl }, CELL);
    this.externalClient = externalClient;
    this.traffic = new Traffic(this.cell, this.url);
    this.#fleetFile = join(servers.directory, 'fleet.json');
    this.#flags = {
      gateway: [`--port=${gatewayPort}`],
      'compute-reporter': ['--providers', this.#fleetFile, '--heartbeat-seconds=1'],
    };
    onTestFinished(() => {
      this.traffic.abort();
      return this.cell.stop();
    });
    onTestFailed(() => {
      for (const { name, lines } of this.running) console.error(`${name}: ${formatLogTail(lines)}`);
    });
  }

  topic(topic: Topic): string {
    return topicName(CELL, topic);
  }

  async start(): Promise<void> {
    await writeFile(this.#fleetFile, JSON.stringify(FLEET));
    await Promise.all(SERVICES.map((service) => this.launch(service)));
    this.traffic.start();
    await this.traffic.untilAllServed();
  }

  async launch(service: ServiceName): Promise<void> {
    const started = this.cell.launch(service, ...(this.#flags[service] ?? []));
    this.running.add(started);
    void started.exited.then(
      () => this.running.has(started) && this.unexpectedExits.push(`${service}: ${started.lines.at(-1)}`),
    );
    await started.ready;
  }

  /** Returns the function that starts a replacement. */
  async kill(service: SupervisedProcess): Promise<() => Promise<void>> {
    this.running.delete(service);
    await service.stop('SIGKILL');
    return () => this.launch(service.name as ServiceName);
  }

  /** Oldest first. */
  all(service: ServiceName): SupervisedProcess[] {
    return [...this.running].filter(({ name }) => name === service);
  }

  /** Waits until there is one placement-state in each role. */
  writers(): Promise<Record<'active' | 'standby', SupervisedProcess>> {
    const inRole = (role: string): SupervisedProcess | undefined =>
      this.all('placement-state').find(
        ({ lines }) => lines.map(parseLogLine).findLast((entry) => entry.role)?.role === role,
      );
    return vi.waitUntil(() => {
      const [active, standby] = [inRole('active'), inRole('standby')];
      return active && standby && { active, standby };
    }, WAIT_OPTIONS);
  }
}
