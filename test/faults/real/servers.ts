import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { SupervisedProcess } from '../../../deploy/local/child-process.ts';
import { type KafkaOptions, newClusterId, startKafka } from '../../../deploy/local/kafka.ts';
import { freePort, LOOPBACK } from '../../../deploy/local/loopback.ts';
import { startRedis } from '../../../deploy/local/redis.ts';

/** A server that can be killed, and restarted at the same address with the same files. */
export class Server {
  readonly address: string;
  readonly #launch: () => Promise<SupervisedProcess>;
  #process: SupervisedProcess | undefined;

  constructor(port: number, launch: () => Promise<SupervisedProcess>) {
    this.address = `${LOOPBACK}:${port}`;
    this.#launch = launch;
    onTestFinished(() => this.kill());
  }

  async start(): Promise<void> {
    this.#process = await this.#launch();
  }

  async kill(): Promise<void> {
    await this.#process?.stop('SIGKILL');
  }
}

export interface OwnServers {
  readonly directory: string;
  readonly brokers: readonly Server[];
  readonly redis: Server;
}

/** Starts a Redis and a Kafka cluster that stop when the test ends. */
export async function startServers(brokerCount: number): Promise<OwnServers> {
  const directory = await mkdtemp(join(tmpdir(), 'berth-faults-'));
  onTestFinished(() => rm(directory, { recursive: true, force: true }));
  const port = await freePort();
  const redis = new Server(port, () => startRedis({ directory: join(directory, 'redis'), port }));
  const brokers = (await nodesOf(brokerCount, directory)).map((node) => new Server(node.port, () => startKafka(node)));
  await Promise.all([redis, ...brokers].map((server) => server.start()));
  return { directory, brokers, redis };
}

async function nodesOf(count: number, directory: string): Promise<Array<KafkaOptions & { port: number }>> {
  const clusterId = newClusterId();
  const nodes = await Promise.all(
    Array.from({ length: count }, async (_, id) => ({
      id,
      port: await freePort(),
      controllerPort: await freePort(),
    })),
  );
  const shared = {
    'controller.quorum.voters': nodes.map(({ id, controllerPort }) => `${id}@${LOOPBACK}:${controllerPort}`).join(),
    'offsets.topic.replication.factor': count,
    'transaction.state.log.replication.factor': count,
    'transaction.state.log.min.isr': Math.min(2, count),
  };
  return nodes.map(({ id, ...ports }) => ({
    ...ports,
    clusterId,
    directory: join(directory, `kafka-${id}`),
    properties: { ...shared, 'node.id': id },
  }));
}
