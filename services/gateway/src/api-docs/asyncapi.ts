import { type JsonTopic, type Topic, topicName } from '@berth/api';
import { API_VERSION, jsonSchemasUnder } from './json-schema.ts';
import { MESSAGES } from './named-schemas.ts';

const SCHEMAS = '#/components/schemas/';

interface Channel {
  /** Whether Berth receives or sends on the channel. */
  readonly action: 'receive' | 'send';
  readonly description: string;
  readonly messages: readonly string[];
}

/** The other topics are internal to Berth's services, so they are not documented. */
const TOPIC_CHANNELS: Record<Exclude<JsonTopic, 'claims' | 'ledger'>, Channel> = {
  reports: {
    action: 'receive',
    description: 'What hosts have, and what becomes of their instances.',
    messages: Object.keys(MESSAGES.reports),
  },
  commands: { action: 'receive', description: 'What operators decide.', messages: Object.keys(MESSAGES.commands) },
  requests: {
    action: 'receive',
    description: 'What callers ask for. Key a record by its workload, with any partitioner.',
    messages: Object.keys(MESSAGES.requests),
  },
  results: {
    action: 'send',
    description: 'Answers, and notifications under the same `id`. Read it with read_committed.',
    messages: ['Result'],
  },
  'dead-letters': {
    action: 'send',
    description: 'Copies of invalid records. Read it with read_committed.',
    messages: ['DeadLetter'],
  },
};

const EVENTS: Channel = {
  action: 'send',
  description: 'The records of the topics in the query `topic`, as server-sent events.',
  messages: ['Event', 'Missed', 'Failure'],
};

/** The document at /asyncapi.json. */
export function asyncApi(): object {
  const topics = Object.entries(TOPIC_CHANNELS).map(([topic, channel]) => {
    const address = topicName('{cell}', topic as Topic);
    return [topic, { ...channelOn('kafka', address, channel), parameters: { cell: { default: 'berth' } } }];
  });
  const operations = Object.entries({ ...TOPIC_CHANNELS, events: EVENTS }).map(([name, { action }]) => [
    name,
    { action, channel: { $ref: `#/channels/${name}` } },
  ]);
  return {
    asyncapi: '3.0.0',
    info: { title: 'Berth', version: API_VERSION, description: 'The topics of one cell.' },
    defaultContentType: 'application/json',
    servers: {
      kafka: { host: '{broker}', protocol: 'kafka', variables: { broker: { default: '127.0.0.1:9092' } } },
      gateway: { host: '{gateway}', protocol: 'http', variables: { gateway: { default: '127.0.0.1:7420' } } },
    },
    channels: { ...Object.fromEntries(topics), events: channelOn('gateway', '/v1/events', EVENTS) },
    operations: Object.fromEntries(operations),
    components: { schemas: jsonSchemasUnder(SCHEMAS, 'draft-07') },
  };
}

function channelOn(server: string, address: string, { description, messages }: Channel): object {
  return {
    address,
    description,
    servers: [{ $ref: `#/servers/${server}` }],
    messages: Object.fromEntries(messages.map((name) => [name, { payload: { $ref: SCHEMAS + name } }])),
  };
}
