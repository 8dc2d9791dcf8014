import { isArchiveTopic, TOPICS, type Topic } from '@berth/api';
import { FatalError } from '@berth/base';
import type { Cluster } from '../cluster/cluster.ts';
import { HandshakeRefused } from '../cluster/connection.ts';
import { addressOf, type Response } from '../protocol/apis.ts';
import { ERROR, errorFromCode, FORBIDDEN } from '../protocol/errors.ts';
import { createTopics, REFUSED } from './create-topics.ts';
import { describeTopic, type ExistingTopic, updateSettings } from './existing-topics.ts';
import {
  defaultReplicas,
  neededChanges,
  replicationWarning,
  retentionChanges,
  topicProblems,
} from './topic-settings.ts';

export interface Provisioning {
  /** How many partitions `requests` and `results` are created with. Eight by default. */
  readonly requestPartitions?: number;
  /** How many replicas a topic is created with. By default three, or as many as there are brokers. */
  readonly replicas?: number;
  /** How long `history` keeps its records. By default 30 days, or what is set on an existing topic. */
  readonly historyDays?: number;
  /**
   * The topics that this client must be able to access: all by default. Kafka's ACLs may hide the others from it. A
   * client that needs them all, as placement-state does, also keeps their settings up to date.
   */
  readonly requiredTopics?: readonly Topic[];
}

/** Creates missing topics, waits for their partitions, and throws FatalError if a setting breaks a guarantee. */
export async function provisionTopics(cluster: Cluster, provisioning: Provisioning): Promise<void> {
  const pool = cluster.newPool();
  try {
    const metadata = await cluster.fetchMetadata(TOPICS);
    const {
      requestPartitions = 8,
      historyDays,
      requiredTopics = TOPICS,
      replicas = defaultReplicas(metadata.brokers.length),
    } = provisioning;
    const isRequired = (topic: Topic): boolean => requiredTopics.includes(topic) && !isArchiveTopic(topic);
    const topics = TOPICS.filter(
      (topic) => isRequired(topic) || !FORBIDDEN.includes(errorCodeOf(cluster.topicName(topic), metadata)),
    );
    const missing = topics.filter((topic) => isMissing(cluster.topicName(topic), metadata));
    const creation = { cluster, pool, requestPartitions, replicas, historyDays };
    const refused =
      missing.length > 0 ? await createTopics(missing, { ...creation, controller: controllerOf(metadata) }) : [];
    const isOwner = TOPICS.every((topic) => requiredTopics.includes(topic));
    const problems: string[] = [];
    for (const topic of topics.filter((each) => !refused.includes(each))) {
      const found = await cluster.retry(pool, () => describeTopic(cluster, pool, topic));
      if (topic === 'ledger') warnAboutLedger(cluster, found, replicas);
      const settings = found.settings ?? new Map();
      const changes = [...neededChanges(found.replicas, settings), ...retentionChanges(topic, settings, historyDays)];
      if (isOwner) await updateSettings(cluster, pool, found, changes);
      for (const problem of topicProblems(topic, found.partitions, found.settings))
        problems.push(`the topic ${found.name} ${problem}`);
    }
    if (problems.length > 0) throw new FatalError(problems.join('. Also, '));
  } catch (error) {
    // At start-up a refused handshake means wrong settings. Later it counts as an outage, which a service waits out.
    throw error instanceof HandshakeRefused ? new FatalError(error.message) : error;
  } finally {
    pool.close();
  }
}

function controllerOf({ brokers, controllerId }: Response<'Metadata'>): string {
  const controller = brokers.find(({ nodeId }) => nodeId === controllerId);
  if (!controller) throw new Error('the cluster has no controller');
  return addressOf(controller);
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

function warnAboutLedger({ logger }: Cluster, { name, replicas, settings }: ExistingTopic, wanted: number): void {
  const warning = settings
    ? replicationWarning(replicas, wanted, settings)
    : "can't be checked without the DescribeConfigs right";
  if (warning) logger.warn(`the topic ${name} ${warning}`);
}
