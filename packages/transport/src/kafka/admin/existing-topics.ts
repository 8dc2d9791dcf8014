import type { Topic } from '@berth/api';
import kafkajs from 'kafkajs';
import type { Cluster } from '../cluster/cluster.ts';
import type { ConnectionPool } from '../cluster/connection-pool.ts';
import { ERROR, errorFromCode, FORBIDDEN, hasCode } from '../protocol/errors.ts';
import { CHECKED_SETTINGS, type NeededChange, type TopicSettings } from './topic-settings.ts';

export interface ExistingTopic {
  readonly name: string;
  /** The address of its first partition's leader, which is sure to know of a topic that was just created. */
  readonly broker: string;
  readonly partitions: number;
  readonly replicas: number;
  /** Undefined if the ACLs don't let this client read them. */
  readonly settings: TopicSettings | undefined;
}

export async function describeTopic(cluster: Cluster, pool: ConnectionPool, topic: Topic): Promise<ExistingTopic> {
  const name = cluster.topicName(topic);
  // A broker is listed as leader a moment before it has opened the partition, so wait for it to respond.
  const { length: partitions } = await cluster.listOffsets(pool, topic, 'end');
  const [broker = ''] = (await cluster.groupByLeader([{ topic, partition: 0 }])).keys();
  const [found] = (await pool.send(broker, 'Metadata', { topics: [name] })).topicMetadata;
  const replicas = Math.min(...(found?.partitions.map((partition) => partition.replicas.length) ?? []));
  return { name, broker, partitions, replicas, settings: await readSettings(pool, broker, name) };
}

async function readSettings(pool: ConnectionPool, broker: string, name: string): Promise<TopicSettings | undefined> {
  const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name, configNames: CHECKED_SETTINGS }];
  try {
    const [topic] = (await pool.send(broker, 'DescribeConfigs', { resources })).resources;
    return new Map(
      topic?.configEntries.flatMap(({ configName, configValue: value, configSource }) =>
        value === null ? [] : [[configName, { value, inherited: configSource !== kafkajs.ConfigSource.TOPIC_CONFIG }]],
      ),
    );
  } catch (error) {
    if (hasCode(error, ...FORBIDDEN)) return undefined;
    throw error;
  }
}

/** Changes the settings that guarantees rest on. A refusal is logged, with the command that makes the change. */
export async function updateSettings(
  { logger }: Cluster,
  pool: ConnectionPool,
  topic: ExistingTopic,
  changes: readonly NeededChange[],
): Promise<void> {
  const refused: Array<{ change: string; risk: string; cause: string }> = [];
  // One request for each, because a managed Kafka may allow only some of them.
  for (const { name, value, risk } of changes) {
    // A server that lacks this request just closes the connection, which must not keep the cell from starting.
    const cause = await pool.send(topic.broker, 'IncrementalAlterConfigs', { topic: topic.name, name, value }).then(
      ({ errorCode, errorMessage }) => errorCode !== ERROR.none && (errorMessage || errorFromCode(errorCode).message),
      ({ message }: Error) => message,
    );
    const change = `${name}=${value}`;
    if (cause) refused.push({ change, risk, cause });
    else logger.info(`set ${change} on the topic ${topic.name}`);
  }
  if (refused.length === 0) return;
  const target = `--bootstrap-server ${topic.broker} --entity-type topics --entity-name ${topic.name}`;
  const command = `kafka-configs.sh ${target} --alter --add-config ${refused.map(({ change }) => change).join()}`;
  const risks = refused.map(({ risk }) => risk).join(', and ');
  const fix = `grant AlterConfigs on it, or run: ${command}`;
  logger.warn(
    { cause: refused[0]?.cause },
    `Kafka won't let Berth update the topic ${topic.name}, so ${risks}; ${fix}`,
  );
}
