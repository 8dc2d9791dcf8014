import { TOPICS, type Topic } from '@berth/contracts';
import { FatalError } from '@berth/runtime';
import kafkajs, { type ITopicConfig } from 'kafkajs';
import type { Channel } from './channel.ts';
import type { Cluster } from './cluster.ts';
import { HandshakeRefused } from './credentials.ts';
import { listOffsets } from './offsets.ts';
import { addressOf, ERROR, errorFromCode, type Response, throwIfFailed } from './protocol.ts';
import {
  CHECKED_SETTINGS,
  defaultReplicas,
  frailty,
  layoutOf,
  partitionFaults,
  settingFaults,
} from './topic-settings.ts';

const CREATE_TIMEOUT_MS = 5000;
const FORBIDDEN: readonly number[] = [ERROR.topicAuthorizationFailed, ERROR.clusterAuthorizationFailed];
const REFUSED: readonly number[] = [
  ...FORBIDDEN,
  ERROR.invalidTopic,
  ERROR.invalidConfig,
  ERROR.policyViolation,
];

export interface Provisioning {
  /** How many partitions `requests` and `results` are created with. Eight by default. */
  readonly requestPartitions: number;
  /** How many replicas a topic is created with. By default three, or as many as there are brokers. */
  readonly replicas: number | undefined;
  /** The topics that this client can't do without: all by default. Kafka's ACLs may hide the others from it. */
  readonly needs: readonly Topic[];
}

/** Creates the cell's missing topics, waits until all are served, and refuses any that would break a guarantee. */
export async function provisionTopics(cluster: Cluster, provisioning: Provisioning): Promise<void> {
  const channel = cluster.channel();
  try {
    const metadata = await cluster.describe(TOPICS);
    const { requestPartitions, needs, replicas = defaultReplicas(metadata.brokers.length) } = provisioning;
    const topics = TOPICS.filter(
      (topic) => needs.includes(topic) || !FORBIDDEN.includes(codeOf(cluster.name(topic), metadata)),
    );
    const missing = topics.filter((topic) => isMissing(cluster.name(topic), metadata));
    const layouts = missing.map((topic) => ({
      topic: cluster.name(topic),
      ...layoutOf(topic, requestPartitions, replicas),
    }));
    await create(layouts, metadata, channel);
    const faults = await Promise.all(
      topics.map((topic) => cluster.retry(channel, () => faultsOf(cluster, channel, topic, replicas))),
    );
    if (faults.flat().length > 0) throw new FatalError(faults.flat().join('. Also, '));
  } catch (error) {
    // At the start it is a mistake in the settings. Later it is an outage, which a service waits out.
    throw error instanceof HandshakeRefused ? new FatalError(error.message) : error;
  } finally {
    channel.close();
  }
}

async function create(
  topics: ITopicConfig[],
  { brokers, controllerId }: Response<'Metadata'>,
  channel: Channel,
): Promise<void> {
  if (topics.length === 0) return;
  const controller = brokers.find(({ nodeId }) => nodeId === controllerId);
  if (!controller) throw new Error('the cluster has no controller');
  const request = { topics, timeout: CREATE_TIMEOUT_MS };
  const { topicErrors } = await channel.send(
    addressOf(controller),
    'CreateTopics',
    request,
    CREATE_TIMEOUT_MS,
  );
  for (const { topic, errorCode, errorMessage } of topicErrors) {
    if (REFUSED.includes(errorCode)) {
      const cause = errorMessage ?? errorFromCode(errorCode).message;
      throw new FatalError(
        `Kafka refuses to create the topic ${topic} (${cause}); create it by hand, or allow Berth to`,
      );
    }
    // The other brokers may still be starting.
    if (errorCode === ERROR.invalidReplicationFactor)
      throw new Error(`can't create ${topic} yet: ${errorMessage}`);
    if (errorCode !== ERROR.topicAlreadyExists) throwIfFailed(errorCode);
  }
}

function codeOf(name: string, { topicMetadata }: Response<'Metadata'>): number {
  return topicMetadata.find(({ topic }) => topic === name)?.topicErrorCode ?? ERROR.none;
}

function isMissing(name: string, metadata: Response<'Metadata'>): boolean {
  const code = codeOf(name, metadata);
  if (REFUSED.includes(code)) {
    const fix = FORBIDDEN.includes(code) ? 'grant Berth access to it' : "change the cell's name";
    throw new FatalError(`Kafka refuses the topic ${name} (${errorFromCode(code).message}); ${fix}`);
  }
  return code === ERROR.unknownTopicOrPartition;
}

async function faultsOf(
  cluster: Cluster,
  channel: Channel,
  topic: Topic,
  replicas: number,
): Promise<string[]> {
  // A broker is named as leader a moment before it has opened the partition; only its answer shows that it has.
  const { length } = await listOffsets(cluster, channel, topic, 'end');
  const settings = await readSettings(cluster, cluster.name(topic));
  if (topic === 'ledger') await warnAboutLedger(cluster, settings, replicas);
  const faults = [...partitionFaults(topic, length), ...(settings ? settingFaults(topic, settings) : [])];
  return faults.map((fault) => `the topic ${cluster.name(topic)} ${fault}`);
}

async function warnAboutLedger(
  cluster: Cluster,
  settings: ReadonlyMap<string, string> | undefined,
  wanted: number,
): Promise<void> {
  const [found] = (await cluster.describe(['ledger'])).topicMetadata;
  const doubt = settings
    ? frailty(found?.partitionMetadata[0]?.replicas.length ?? wanted, wanted, settings)
    : "can't be checked without the DescribeConfigs right";
  if (doubt) cluster.logger.warn(`the topic ${cluster.name('ledger')} ${doubt}`);
}

async function readSettings(cluster: Cluster, name: string): Promise<Map<string, string> | undefined> {
  const resource = { type: kafkajs.ConfigResourceTypes.TOPIC, name, configNames: CHECKED_SETTINGS };
  const [answer] = (await cluster.ask('DescribeConfigs', { resources: [resource] })).resources;
  if (!answer || FORBIDDEN.includes(answer.errorCode)) return undefined;
  throwIfFailed(answer.errorCode);
  return new Map(answer.configEntries.map(({ configName, configValue }) => [configName, configValue]));
}
