import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { type SupervisedProcess, startUntilReady } from './child-process.ts';
import { obtainKafka } from './kafka-jars.ts';
import { freePort, LOOPBACK, type ServerOptions } from './loopback.ts';

const JVM_OPTIONS = [
  '-Xms256m',
  '-Xmx1g',
  // The C1 compiler and the serial collector start fastest and leave the most CPU to Berth.
  '-XX:TieredStopAtLevel=1',
  '-XX:+UseSerialGC',
  '-XX:-UsePerfData',
  '-Djava.net.preferIPv4Stack=true',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
  // This logger prints the line that says the broker has started.
  '-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info',
];

export interface LocalKafka extends SupervisedProcess {
  readonly port: number;
  readonly brokers: string[];
}

export interface KafkaOptions extends ServerOptions {
  readonly controllerPort?: number;
  /** All nodes of a cluster must have the same id. */
  readonly clusterId?: string;
  /** Server properties, which override the single-node defaults. */
  readonly properties?: Readonly<Record<string, string | number>>;
  /** More arguments for `kafka-storage format`, such as --add-scram. */
  readonly formatArguments?: readonly string[];
}

export function newClusterId(): string {
  return randomBytes(16).toString('base64url');
}

/** Starts a Kafka node on loopback. By default it forms a single-node cluster. */
export async function startKafka(options: KafkaOptions): Promise<LocalKafka> {
  const { directory, clusterId = newClusterId(), formatArguments = [] } = options;
  const { java, classPath } = await obtainKafka();
  const javaArguments = [...JVM_OPTIONS, '-cp', classPath];
  const port = options.port ?? (await freePort());
  const data = resolve(directory, 'data');
  const settings = resolve(directory, 'server.properties');
  const properties = {
    ...singleNodeProperties(data, port, options.controllerPort ?? (await freePort())),
    ...options.properties,
  };
  await mkdir(directory, { recursive: true });
  await writeFile(
    settings,
    Object.entries(properties).map(([name, value]) => `${name}=${escapeProperty(String(value))}\n`),
  );
  if (!existsSync(join(data, 'meta.properties'))) {
    const format = ['format', `--cluster-id=${clusterId}`, '--config', settings, ...formatArguments];
    await execa(java, [...javaArguments, 'kafka.tools.StorageTool', ...format]);
  }
  const server = await startUntilReady({
    name: 'Kafka',
    command: [java, ...javaArguments, 'kafka.Kafka', settings],
    isReadyLine: (line) => line.includes('Kafka Server started'),
  });
  return { ...server, port, brokers: [`${LOOPBACK}:${port}`] };
}

function singleNodeProperties(data: string, port: number, controllerPort: number): Record<string, string | number> {
  return {
    'process.roles': 'broker,controller',
    'node.id': 1,
    'controller.quorum.voters': `1@${LOOPBACK}:${controllerPort}`,
    listeners: `PLAINTEXT://${LOOPBACK}:${port},CONTROLLER://${LOOPBACK}:${controllerPort}`,
    'controller.listener.names': 'CONTROLLER',
    'log.dirs': data,
    'offsets.topic.replication.factor': 1,
    'offsets.topic.num.partitions': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'transaction.state.log.num.partitions': 1,
    'group.initial.rebalance.delay.ms': 0,
    'auto.create.topics.enable': 'false',
    'log.cleaner.backoff.ms': 500,
  };
}

/** Java reads a properties file as Latin-1, with backslash escapes. */
function escapeProperty(text: string): string {
  return text.replace(/[^ -~]|\\/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
