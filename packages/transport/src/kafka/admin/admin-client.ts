import { addAbortSignal } from 'node:stream';
import kafkajs, { type Admin, type SASLOptions } from 'kafkajs';
import { CONNECT_TIMEOUT_MS, type Credentials, openSocket, RESPONSE_TIMEOUT_MS } from '../cluster/connection.ts';
import { FORBIDDEN, hasCode } from '../protocol/apis.ts';
import { CHECKED_SETTINGS, type TopicSettings } from './topic-settings.ts';

/** kafkajs's admin client, whose sockets close when `closed` aborts. Its retries are off, as they can't be cancelled. */
export function adminClient(brokers: string[], { tls, sasl }: Credentials, closed: AbortSignal): Admin {
  return new kafkajs.Kafka({
    brokers,
    clientId: 'berth',
    sasl: sasl && ({ ...sasl } as SASLOptions),
    socketFactory: ({ host, port, onConnect }) =>
      addAbortSignal(closed, openSocket(host, port, tls)).once(tls ? 'secureConnect' : 'connect', onConnect),
    connectionTimeout: CONNECT_TIMEOUT_MS,
    requestTimeout: 2 * RESPONSE_TIMEOUT_MS,
    retry: { retries: 0 },
    logLevel: kafkajs.logLevel.NOTHING,
  }).admin();
}

/** Returns undefined if the ACLs don't let this client read the topic's settings. */
export async function readSettings(admin: Admin, name: string): Promise<TopicSettings | undefined> {
  const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name, configNames: CHECKED_SETTINGS }];
  try {
    await admin.connect();
    // This limits the client's metadata requests to the topics that it has looked up. Otherwise they would cover the
    // whole cluster, and fail while another application's partition has no leader.
    await admin.fetchTopicOffsets(name);
    const [topic] = (await admin.describeConfigs({ resources, includeSynonyms: false })).resources;
    return new Map(topic?.configEntries.map(({ configName, configValue }) => [configName, configValue]));
  } catch (error) {
    if (hasCode(error, ...FORBIDDEN)) return undefined;
    // kafkajs wraps a retriable error in one that says that no retries are left.
    throw (error as Error).cause ?? error;
  }
}
