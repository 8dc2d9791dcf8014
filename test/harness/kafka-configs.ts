import { execa } from 'execa';
import { obtainKafka } from '../../deploy/local/kafka-jars.ts';

/** Runs the program behind Kafka's `kafka-configs.sh`. */
export async function kafkaConfigs(...words: string[]): Promise<void> {
  const { java, classPath } = await obtainKafka();
  await execa(java, ['-XX:TieredStopAtLevel=1', '-cp', classPath, 'kafka.admin.ConfigCommand', ...words]);
}

/** Limits the bytes that all of Berth's clients together may write to each broker in a second. */
export function setProduceQuota(broker: string, bytes: number): Promise<void> {
  const client = ['--entity-type', 'clients', '--entity-name', 'berth'];
  return kafkaConfigs(
    '--bootstrap-server',
    broker,
    ...client,
    '--alter',
    '--add-config',
    `producer_byte_rate=${bytes}`,
  );
}
