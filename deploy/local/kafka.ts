import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { obtainKafka } from './kafka-jars.ts';
import { freePort, LOOPBACK, type ServerOptions } from './loopback.ts';
import { startUntilReady, type TetheredProcess } from './tethered-process.ts';

const JVM_OPTIONS = [
  '-Xms256m',
  '-Xmx1g',
  // The quick compiler and the simplest collector start soonest and leave the cores to Berth.
  '-XX:TieredStopAtLevel=1',
  '-XX:+UseSerialGC',
  '-XX:-UsePerfData',
  '-Djava.net.preferIPv4Stack=true',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
  // This logger announces that the broker serves.
  '-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info',
];

export interface LocalKafka extends TetheredProcess {
  readonly port: number;
  readonly brokers: string[];
}

/** Starts a Kafka of one node on loopback. */
export async function startKafka({ directory, port: chosenPort }: ServerOptions): Promise<LocalKafka> {
  const { java, classPath } = await obtainKafka();
  const javaArguments = [...JVM_OPTIONS, '-cp', classPath];
  const port = chosenPort ?? (await freePort());
  const data = resolve(directory, 'data');
  const settings = resolve(directory, 'server.properties');
  await mkdir(directory, { recursive: true });
  await writeFile(settings, serverProperties(data, port, await freePort()));
  if (!existsSync(join(data, 'meta.properties'))) {
    const clusterId = `--cluster-id=${randomBytes(16).toString('base64url')}`;
    await execa(java, [
      ...javaArguments,
      'kafka.tools.StorageTool',
      'format',
      clusterId,
      '--config',
      settings,
    ]);
  }
  const server = await startUntilReady({
    name: 'Kafka',
    command: [java, ...javaArguments, 'kafka.Kafka', settings],
    announcesReady: (line) => line.includes('Kafka Server started'),
  });
  return { ...server, port, brokers: [`${LOOPBACK}:${port}`] };
}

function serverProperties(data: string, port: number, controllerPort: number): string {
  return `process.roles=broker,controller
node.id=1
controller.quorum.voters=1@${LOOPBACK}:${controllerPort}
listeners=PLAINTEXT://${LOOPBACK}:${port},CONTROLLER://${LOOPBACK}:${controllerPort}
controller.listener.names=CONTROLLER
log.dirs=${escapeProperty(data)}
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
auto.create.topics.enable=false
log.cleaner.backoff.ms=500
`;
}

/** Java reads a properties file as Latin-1, with backslash escapes. */
function escapeProperty(text: string): string {
  return text.replace(/[^ -~]|\\/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
