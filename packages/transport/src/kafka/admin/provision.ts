import { TOPICS, type Topic } from '@berth/api';
import { FatalError } from '@berth/base';
import type { ITopicConfig } from 'kafkajs';
import type { Cluster } from '../cluster/cluster.ts';
import { HandshakeRefused } from '../cluster/connection.ts';
import type { ConnectionPool } from '../cluster/connection-pool.ts';
import { addressOf, ERROR, errorFromCode, FORBIDDEN, type Response, throwIfFailed } from '../protocol/apis.ts';
import { adminClient, readSettings } from './admin-client.ts';
import {
  defaultReplicas,
  replicationWarning,
  type TopicSettings,
  topicConfigOf,
  topicProblems,
} from './topic-settings.ts';

const CREATE_TIMEOUT_MS = 5000;
const REFUSED: readonly number[] = [...FORBIDDEN, ERROR.invalidTopic, ERROR.invalidConfig, ERROR.policyViolation];

export interface Provisioning {
  /** How many partitions `requests` and `results` are created with. Eight by default. */
  readonly requestPartitions?: number;
  /** How many replicas a topic is created with. By default three, or as many as there are brokers. */
  readonly replicas?: number;
  /** The topics that this client must be able to access: all by default. Kafka's ACLs may hide the others from it. */
  readonly requiredTopics?: readonly Topic[];
}

/** Creates missing topics, waits for their partitions, and throws FatalError if a setting breaks a guarantee. */
export async function provisionTopics(cluster: Cluster, provisioning: Provisioning): Promise<void> {
  const pool = cluster.newPool();
  try {
    // The admin client's own metadata call would fail as a whole at the first topic that is missing or forbidden.
    const metadata = await cluster.fetchMetadata(TOPICS);
    const {
      requestPartitions = 8,
      requiredTopics = TOPICS,
      replicas = defaultReplicas(metadata.brokers.length),
    } = provisioning;
    const topics = TOPICS.filter(
      (topic) => requiredTopics.includes(topic) || !FORBIDDEN.includes(errorCodeOf(cluster.topicName(topic), metadata)),
    );
    const missing = topics
      .filter((topic) => isMissing(cluster.topicName(topic), metadata))
      .map((topic) => ({ topic: cluster.topicName(topic), ...topicConfigOf(topic, requestPartitions, replicas) }));
    if (missing.length > 0) await createTopics(missing, metadata, pool);
    const admin = adminClient(metadata.brokers.map(addressOf), cluster.credentials, pool.closed);
    const problemsOf = async (topic: Topic): Promise<string[]> => {
      const name = cluster.topicName(topic);
      // A broker is listed as leader a moment before it has opened the partition, so wait for it to respond.
      const { length } = await cluster.listOffsets(pool, topic, 'end');
      const settings = await readSettings(admin, name);
      if (topic === 'ledger') await warnAboutLedger(cluster, settings, replicas);
      return topicProblems(topic, length, settings).map((problem) => `the topic ${name} ${problem}`);
    };
    const problems: string[] = [];
    for (const topic of topics) problems.push(...(await cluster.retry(pool, () => problemsOf(topic))));
    if (problems.length > 0) throw new FatalError(problems.join('. Also, '));
  } catch (error) {
    // At start-up a refused handshake means wrong settings. Later it counts as an outage, which a service waits out.
    throw error instanceof HandshakeRefused ? new FatalError(error.message) : error;
  } finally {
    pool.close();
  }
}

async function createTopics(
  topics: ITopicConfig[],
  metadata: Response<'Metadata'>,
  pool: ConnectionPool,
): Promise<void> {
  const controller = metadata.brokers.find(({ nodeId }) => nodeId === metadata.controllerId);
  if (!controller) throw new Error('the cluster has no controller');
  const request = { topics, timeout: CREATE_TIMEOUT_MS };
  const { topicErrors } = await pool.send(addressOf(controller), 'CreateTopics', request, CREATE_TIMEOUT_MS);
  for (const { topic, errorCode, errorMessage } of topicErrors) {
    if (REFUSED.includes(errorCode)) {
      const cause = errorMessage ?? errorFromCode(errorCode).message;
      throw new FatalError(
        `Kafka refuses to create the topic ${topic} (${cause}); create it by hand, or allow Berth to`,
      );
    }
    // Not fatal, because more brokers may still be starting.
    if (errorCode === ERROR.invalidReplicationFactor) throw new Error(`can't create ${topic} yet: ${errorMessage}`);
    if (errorCode !== ERROR.topicAlreadyExists) throwIfFailed(errorCode);
  }
}

function errorCodeOf(name: string, { topicMetadata }: Response<'Metadata'>): number {
  return topicMetadata.find(({ topic }) => topic === name)?.topicErrorCode ?? ERROR.none;
}

function isMissing(name: string, metadata: Response<'Metadata'>): boolean {
  const code = errorCodeOf(name, metadata);
  if (REFUSED.includes(code)) {
    const fix = FORBIDDEN.includes(code) ? 'grant Berth access to it' : "change the cell's name";
    throw new FatalError(`Kafka refuses the topic ${name} (${errorFromCode(code).message}); ${fix}`);
  }
  return code === ERROR.unknownTopicOrPartition;
}

async function warnAboutLedger(cluster: Cluster, settings: TopicSettings | undefined, wanted: number): Promise<void> {
  const [found] = (await cluster.fetchMetadata(['ledger'])).topicMetadata;
  const warning = settings
    ? replicationWarning(found?.partitionMetadata[0]?.replicas.length ?? wanted, wanted, settings)
    : "can't be checked without the DescribeConfigs right";
  if (warning) cluster.logger.warn(`the topic ${cluster.topicName('ledger')} ${warning}`);
}
