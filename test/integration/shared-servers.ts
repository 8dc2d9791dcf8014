import { rmSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { KafkaContainer } from '@testcontainers/kafka';
import { RedisContainer } from '@testcontainers/redis';
import { getContainerRuntimeClient } from 'testcontainers';
import { startKafka } from '../../deploy/local/kafka.ts';
import { startRedis } from '../../deploy/local/redis.ts';
import type { Servers } from './servers.ts';

const KAFKA_IMAGE = 'confluentinc/cp-kafka:8.0.0';
const KAFKA_CONTAINER_PORT = 9093;
const REDIS_IMAGE = 'redis:7.4';

/** Registers a clean-up for the end of the run. Clean-ups run in reverse order. */
export type Defer = (cleanUp: () => Promise<unknown>) => void;

/**
 * Each server is the developer's own if its variable is set, or else a container if Docker is running, or else a local
 * process.
 */
export async function obtainServers(defer: Defer): Promise<Servers> {
  const { BERTH_KAFKA_BROKERS: brokers, BERTH_REDIS_URL: url } = process.env;
  const redisUrl = url || (await startSharedRedis(defer));
  const kafkaBrokers = brokers ? brokers.split(',').map((each) => each.trim()) : await startSharedKafka(defer);
  return { kafkaBrokers, redisUrl };
}

async function startSharedKafka(defer: Defer): Promise<string[]> {
  if (await dockerAnswers()) {
    const container = await new KafkaContainer(KAFKA_IMAGE)
      .withEnvironment({
        KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: '1',
        KAFKA_TRANSACTION_STATE_LOG_NUM_PARTITIONS: '1',
        KAFKA_AUTO_CREATE_TOPICS_ENABLE: 'false',
        KAFKA_LOG_CLEANER_BACKOFF_MS: '500',
      })
      .start();
    defer(() => container.stop());
    return [`${container.getHost()}:${container.getMappedPort(KAFKA_CONTAINER_PORT)}`];
  }
  const kafka = await startKafka({ directory: await temporaryDirectory() });
  defer(() => kafka.stop('SIGKILL'));
  return kafka.brokers;
}

async function startSharedRedis(defer: Defer): Promise<string> {
  if (await dockerAnswers()) {
    const container = await new RedisContainer(REDIS_IMAGE).start();
    defer(() => container.stop());
    return container.getConnectionUrl();
  }
  const redis = await startRedis({ directory: await temporaryDirectory() });
  defer(() => redis.stop('SIGKILL'));
  return redis.url;
}

function dockerAnswers(): Promise<boolean> {
  return getContainerRuntimeClient().then(
    () => true,
    () => false,
  );
}

async function temporaryDirectory(): Promise<string> {
  const directory = await mkdtemp(join(tmpdir(), 'berth-test-'));
  const remove = (): void => rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
  process.once('exit', remove);
  // Ctrl-C ends Vitest with neither its teardown nor an exit event.
  process.prependOnceListener('SIGINT', remove);
  return directory;
}
