import { TOPICS, type Topic } from '@berth/api';
import { FatalError } from '@berth/base';
import kafkajs, { type Admin, type ITopicConfig, type KafkaJSProtocolError } from 'kafkajs';
import type { Cluster } from '../cluster/cluster.ts';
import { HandshakeRefused } from '../cluster/connection.ts';
import { listOffsets } from '../cluster/offsets.ts';
import { addressOf, ERROR, errorFromCode, hasCode, type Response } from '../protocol/apis.ts';
import { adminClient } from './admin-client.ts';
import {
  CHECKED_SETTINGS,
  defaultReplicas,
  partitionProblems,
  replicationWarning,
  settingProblems,
  topicConfigOf,
} from './topic-settings.ts';

const CREATE_TIMEOUT_MS = 5000;
const FORBIDDEN: readonly number[] = [ERROR.topicAuthorizationFailed, ERROR.clusterAuthorizationFailed];
const REFUSED: readonly number[] = [...FORBIDDEN, ERROR.invalidTopic, ERROR.invalidConfig, ERROR.policyViolation];

export interface Provisioning {
  /** How many partitions `requests` and `results` are created with. Eight by default. */
  readonly requestPartitions: number;
  /** How many replicas a topic is created with. By default three, or as many as there are brokers. */
  readonly replicas: number | undefined;
  /** The topics that this client must be able to access: all by default. Kafka's ACLs may hide the others from it. */
  readonly requiredTopics: readonly Topic[];
}

/** Creates missing topics, waits for their partitions, and throws FatalError if a setting breaks a guarantee. */
export async function provisionTopics(cluster: Cluster, provisioning: Provisioning): Promise<void> {
  const pool = cluster.newPool();
  try {
    // The admin client's own metadata call would fail as a whole at the first topic that is missing or forbidden.
    const metadata = await cluster.fetchMetadata(TOPICS);
    const { requestPartitions, requiredTopics } = provisioning;
    const replicas = provisioning.replicas ?? defaultReplicas(metadata.brokers.length);
    const callAdmin = adminClient(cluster, pool, metadata.brokers.map(addressOf));
    const topics = TOPICS.filter(
      (topic) => requiredTopics.includes(topic) || !FORBIDDEN.includes(errorCodeOf(cluster.topicName(topic), metadata)),
    );
    const missing = topics
      .filter((topic) => isMissing(cluster.topicName(topic), metadata))
      .map((topic) => ({
        topic: cluster.topicName(topic),
        ...topicConfigOf(topic, requestPartitions, replicas),
      }));
    if (missing.length > 0) await callAdmin((admin) => createTopics(admin, missing, replicas));
    // Look up one topic first. Until then, the admin client fetches the metadata of the whole cluster in each call.
    for (const topic of topics.slice(0, 1))
      await callAdmin((admin) => admin.fetchTopicOffsets(cluster.topicName(topic)));
    const problems = await Promise.all(
      topics.map((topic) =>
        callAdmin(async (admin) => {
          // A broker is listed as leader a moment before it has opened the partition, so wait for it to respond.
          const { length } = await listOffsets(cluster, pool, topic, 'end');
          const settings = await readSettings(admin, cluster.topicName(topic));
          if (topic === 'ledger') await warnAboutLedger(cluster, settings, replicas);
          return [...partitionProblems(topic, length), ...(settings ? settingProblems(topic, settings) : [])].map(
            (problem) => `the topic ${cluster.topicName(topic)} ${problem}`,
          );
        }),
      ),
    );
    if (problems.flat().length > 0) throw new FatalError(problems.flat().join('. Also, '));
  } catch (error) {
    // At start-up a refused handshake means wrong settings. Later it counts as an outage, which a service waits out.
    throw error instanceof HandshakeRefused ? new FatalError(error.message) : error;
  } finally {
    pool.close();
  }
}

/** The admin client first fetches all metadata, so this fails while any partition in the cluster has no leader. */
async function createTopics(admin: Admin, topics: ITopicConfig[], replicas: number): Promise<void> {
  const errors: Array<KafkaJSProtocolError & { topic: string }> = await admin
    .createTopics({ topics, timeout: CREATE_TIMEOUT_MS, waitForLeaders: false })
    .then(
      () => [],
      (error) => error.errors ?? Promise.reject(error),
    );
  for (const error of errors) {
    if (REFUSED.includes(error.code))
      throw new FatalError(
        `Kafka refuses to create the topic ${error.topic} (${error.message}); create it by hand, or allow Berth to`,
      );
    // Not fatal, because more brokers may still be starting.
    if (error.code === ERROR.invalidReplicationFactor)
      throw new Error(`can't create ${error.topic} yet: there are too few brokers for ${replicas} replicas`);
    if (error.code !== ERROR.topicAlreadyExists) throw error;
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

async function warnAboutLedger(
  cluster: Cluster,
  settings: ReadonlyMap<string, string> | undefined,
  wanted: number,
): Promise<void> {
  const [found] = (await cluster.fetchMetadata(['ledger'])).topicMetadata;
  const warning = settings
    ? replicationWarning(found?.partitionMetadata[0]?.replicas.length ?? wanted, wanted, settings)
    : "can't be checked without the DescribeConfigs right";
  if (warning) cluster.logger.warn(`the topic ${cluster.topicName('ledger')} ${warning}`);
}

/** Returns undefined if the ACLs don't let this client read the topic's settings. */
async function readSettings(admin: Admin, name: string): Promise<Map<string, string> | undefined> {
  const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name, configNames: CHECKED_SETTINGS }];
  try {
    const [topic] = (await admin.describeConfigs({ resources, includeSynonyms: false })).resources;
    return new Map(topic?.configEntries.map(({ configName, configValue }) => [configName, configValue]));
  } catch (error) {
    if (hasCode(error, ...FORBIDDEN)) return undefined;
    throw error;
  }
}
