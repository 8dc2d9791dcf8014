import { TOPICS, type Topic } from '@berth/contracts';
import { FatalError } from '@berth/runtime';
import kafkajs from 'kafkajs';
import type { Channel } from './channel.ts';
import type { Cluster } from './cluster.ts';
import { listOffsets } from './offsets.ts';
import { addressOf, ERROR, errorFromCode, type Response, throwIfFailed } from './protocol.ts';
import { CHECKED_SETTINGS, layoutOf, partitionFaults, settingFaults } from './topic-settings.ts';

const CREATE_TIMEOUT_MS = 5000;
const FORBIDDEN: readonly number[] = [ERROR.topicAuthorizationFailed, ERROR.clusterAuthorizationFailed];
const REFUSED: readonly number[] = [
  ...FORBIDDEN,
  ERROR.invalidTopic,
  ERROR.invalidConfig,
  ERROR.policyViolation,
];

/** Creates the cell's missing topics, waits until all are served, and refuses any that would break a guarantee. */
export async function provisionTopics(cluster: Cluster, requestPartitions: number): Promise<void> {
  const channel = cluster.channel();
  try {
    await createMissing(cluster, channel, requestPartitions);
    const faults = await Promise.all(
      TOPICS.map((topic) => cluster.retry(channel, () => faultsOf(cluster, channel, topic))),
    );
    if (faults.flat().length > 0) throw new FatalError(faults.flat().join('\n'));
  } finally {
    channel.close();
  }
}

async function createMissing(cluster: Cluster, channel: Channel, requestPartitions: number): Promise<void> {
  const metadata = await cluster.describe(TOPICS);
  const { brokers, controllerId } = metadata;
  const topics = TOPICS.filter((topic) => isMissing(cluster.name(topic), metadata)).map((topic) => ({
    topic: cluster.name(topic),
    ...layoutOf(topic, requestPartitions, brokers.length),
  }));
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
    if (errorCode !== ERROR.topicAlreadyExists) throwIfFailed(errorCode);
  }
}

function isMissing(name: string, { topicMetadata }: Response<'Metadata'>): boolean {
  const code = topicMetadata.find(({ topic }) => topic === name)?.topicErrorCode ?? ERROR.none;
  if (REFUSED.includes(code)) {
    const fix = FORBIDDEN.includes(code) ? 'grant Berth access to it' : "change the cell's name";
    throw new FatalError(`Kafka refuses the topic ${name} (${errorFromCode(code).message}); ${fix}`);
  }
  return code === ERROR.unknownTopicOrPartition;
}

async function faultsOf(cluster: Cluster, channel: Channel, topic: Topic): Promise<string[]> {
  // A broker is named as leader a moment before it has opened the partition; only its answer shows that it has.
  const { length } = await listOffsets(cluster, channel, topic, 'end');
  const settings = await readSettings(cluster, cluster.name(topic));
  const faults = [...partitionFaults(topic, length), ...(settings ? settingFaults(topic, settings) : [])];
  return faults.map((fault) => `the topic ${cluster.name(topic)} ${fault}`);
}

async function readSettings(cluster: Cluster, name: string): Promise<Map<string, string> | undefined> {
  const resource = { type: kafkajs.ConfigResourceTypes.TOPIC, name, configNames: CHECKED_SETTINGS };
  const [answer] = (await cluster.ask('DescribeConfigs', { resources: [resource] })).resources;
  if (!answer || FORBIDDEN.includes(answer.errorCode)) {
    cluster.logger.warn(
      { topic: name },
      "can't check the topic's settings without the DescribeConfigs right",
    );
    return undefined;
  }
  throwIfFailed(answer.errorCode);
  return new Map(answer.configEntries.map(({ configName, configValue }) => [configName, configValue]));
}
