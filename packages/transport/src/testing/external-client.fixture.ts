import kafkajs, { type Admin, type Producer, type ProducerConfig } from 'kafkajs';
import { onTestFinished } from 'vitest';

const RETRY = { initialRetryTime: 20, maxRetryTime: 500, retries: 30 };

/** A stock kafkajs client, for doing to a cell's topics what Berth never does. It lasts for one test. */
export class ExternalKafkaClient {
  readonly #kafka: InstanceType<typeof kafkajs.Kafka>;

  constructor(brokers: string[]) {
    this.#kafka = new kafkajs.Kafka({ brokers, retry: RETRY, logLevel: kafkajs.logLevel.NOTHING });
  }

  admin(): Promise<Admin> {
    return connected(this.#kafka.admin());
  }

  producer(config: ProducerConfig): Promise<Producer> {
    return connected(this.#kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner, ...config }));
  }

  async createTopic(topic: string, numPartitions: number, settings: Record<string, string>): Promise<void> {
    const configEntries = Object.entries(settings).map(([name, value]) => ({ name, value }));
    await (await this.admin()).createTopics({
      topics: [{ topic, numPartitions, configEntries }],
      waitForLeaders: false,
    });
  }

  async settingsOf(name: string): Promise<Record<string, string>> {
    const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name }];
    const described = await (await this.admin()).describeConfigs({ resources, includeSynonyms: false });
    const entries = described.resources.flatMap(({ configEntries }) => configEntries);
    return Object.fromEntries(entries.map(({ configName, configValue }) => [configName, configValue]));
  }
}

async function connected<Client extends Admin | Producer>(client: Client): Promise<Client> {
  await client.connect();
  onTestFinished(() => client.disconnect());
  return client;
}
