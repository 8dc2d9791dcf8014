import { isArchiveTopic, type Topic } from '@berth/api';
import { FatalError } from '@berth/base';
import type { Cluster } from '../cluster/cluster.ts';
import type { ConnectionPool } from '../cluster/connection-pool.ts';
import type { Response } from '../protocol/apis.ts';
import { ERROR, errorFromCode, FORBIDDEN, throwIfFailed } from '../protocol/errors.ts';
import { partitionCountOf, type Setting, settingsForNewTopic } from './topic-settings.ts';

const CREATE_TIMEOUT_MS = 5000;
const SETTING_REFUSED: readonly number[] = [ERROR.invalidConfig, ERROR.policyViolation];
export const REFUSED: readonly number[] = [...FORBIDDEN, ERROR.invalidTopic, ...SETTING_REFUSED];

type Outcome = Response<'CreateTopics'>['topicErrors'][number];

export interface TopicCreation {
  readonly cluster: Cluster;
  readonly pool: ConnectionPool;
  /** The address of the broker that takes requests to create topics. */
  readonly controller: string;
  readonly requestPartitions: number;
  readonly replicas: number;
  readonly historyDays: number | undefined;
}

/**
 * Creates the topics, each with as many of its preferred settings as the cluster accepts. Returns the archive topics
 * that it may not create.
 */
export async function createTopics(topics: readonly Topic[], creation: TopicCreation): Promise<Topic[]> {
  const { cluster, replicas, historyDays } = creation;
  const wanted = topics.map(
    (topic) => [topic, Object.values(settingsForNewTopic(topic, replicas, historyDays)).flat()] as const,
  );
  const refused: Topic[] = [];
  const outcomes = await send(wanted, creation);
  for (const topic of topics) {
    const outcomeIn = (all: readonly Outcome[]): Outcome =>
      all.find((one) => one.topic === cluster.topicName(topic)) as Outcome;
    let outcome = outcomeIn(outcomes);
    if (SETTING_REFUSED.includes(outcome.errorCode))
      outcome = outcomeIn(await send([[topic, await acceptedSettings(topic, creation)]], creation));
    if (isArchiveTopic(topic) && REFUSED.includes(outcome.errorCode)) refused.push(topic);
    else throwUnlessCreated(outcome);
  }
  return refused;
}

/** Each provider words its refusal in its own way, so the settings are tried one by one, without creating anything. */
async function acceptedSettings(topic: Topic, creation: TopicCreation): Promise<Setting[]> {
  const { cluster, replicas, historyDays } = creation;
  const { required, preferred } = settingsForNewTopic(topic, replicas, historyDays);
  const accepted = [...required];
  for (const setting of preferred) {
    const [outcome] = await send([[topic, [...accepted, setting]]], creation, true);
    if (!outcome || !SETTING_REFUSED.includes(outcome.errorCode)) accepted.push(setting);
    else
      cluster.logger.info({ cause: outcome.errorMessage }, `Kafka keeps its own ${setting.name} for ${outcome.topic}`);
  }
  return accepted;
}

async function send(
  wanted: ReadonlyArray<readonly [Topic, Setting[]]>,
  { cluster, pool, controller, requestPartitions, replicas }: TopicCreation,
  validateOnly = false,
): Promise<Outcome[]> {
  const topics = wanted.map(([topic, configEntries]) => ({
    topic: cluster.topicName(topic),
    numPartitions: partitionCountOf(topic, requestPartitions),
    replicationFactor: replicas,
    configEntries,
  }));
  const request = { topics, validateOnly, timeout: CREATE_TIMEOUT_MS };
  return (await pool.send(controller, 'CreateTopics', request, CREATE_TIMEOUT_MS)).topicErrors;
}

function throwUnlessCreated({ topic, errorCode, errorMessage }: Outcome): void {
  if (REFUSED.includes(errorCode)) {
    const cause = errorMessage ?? errorFromCode(errorCode).message;
    throw new FatalError(`Kafka refuses to create the topic ${topic} (${cause}); create it by hand, or allow Berth to`);
  }
  // Not fatal, because more brokers may still be starting.
  if (errorCode === ERROR.invalidReplicationFactor) throw new Error(`can't create ${topic} yet: ${errorMessage}`);
  if (errorCode !== ERROR.topicAlreadyExists) throwIfFailed(errorCode);
}
