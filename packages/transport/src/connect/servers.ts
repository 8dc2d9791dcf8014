import { readFileSync } from 'node:fs';
import { createSecureContext, type SecureContext } from 'node:tls';
import type { Topic } from '@berth/api';
import { type Context, FatalError } from '@berth/base';
import { type Settings, settingLabel } from '@berth/base/settings';
import type { Sasl } from '../kafka/cluster/connection.ts';
import { KafkaLog } from '../kafka/kafka-log.ts';

type Server = 'kafka' | 'redis';

/** Creates the Kafka log. `requiredTopics` are the topics that the command can't work without. */
export function openKafkaLog(
  brokers: readonly string[],
  requiredTopics: readonly Topic[],
  settings: Settings,
  { logger }: Context,
): KafkaLog {
  return new KafkaLog({
    brokers,
    requiredTopics,
    logger,
    cell: settings.get('cell'),
    replicas: settings.get('kafkaReplicas'),
    tls: tlsFor('kafka', settings.get('kafkaTls') ?? false, `${settingLabel('kafkaTls')} set to true`, settings),
    sasl: saslFor(settings),
  });
}

export function redisTls(url: string, settings: Settings): SecureContext | undefined {
  const isEnabled = new URL(url).protocol === 'rediss:';
  return tlsFor('redis', isEnabled, `${settingLabel('redisUrl')} to start with rediss://`, settings);
}

/** A certificate without TLS is an error, because whoever set it believes that the connection is encrypted. */
function tlsFor(
  server: Server,
  isEnabled: boolean,
  howToEnable: string,
  settings: Settings,
): SecureContext | undefined {
  const names = [`${server}CaFile`, `${server}CertFile`, `${server}KeyFile`] as const;
  const given = names.filter((name) => settings.get(name) !== undefined);
  if (!isEnabled) {
    if (given[0]) throw new FatalError(`${settingLabel(given[0])} needs ${howToEnable}`);
    return undefined;
  }
  const [ca, cert, key] = names.map((name) => readPem(settings.get(name), settingLabel(name)));
  const pair = `${settingLabel(names[1])} and ${settingLabel(names[2])}`;
  if (!cert !== !key) throw new FatalError(`${pair} go together`);
  try {
    return createSecureContext({ ca, cert, key });
  } catch (error) {
    throw new FatalError(`${pair} must be a certificate and its unencrypted key: ${(error as Error).message}`);
  }
}

function readPem(path: string | undefined, label: string): string | undefined {
  if (path === undefined) return undefined;
  let text: string;
  try {
    text = readFileSync(path, 'utf8');
  } catch (error) {
    // The error's own message would repeat the value, which may be a private key given in place of its path.
    throw new FatalError(`${label} names a file that can't be read (${(error as NodeJS.ErrnoException).code})`);
  }
  if (!text.includes('-----BEGIN ')) throw new FatalError(`${label} must name a PEM file`);
  return text;
}

function saslFor(settings: Settings): Sasl | undefined {
  const mechanism = settings.get('kafkaSasl');
  const [username, password] = [settings.get('kafkaUsername'), settings.get('kafkaPassword')];
  if (mechanism && username && password) return { mechanism, username, password };
  if (!(mechanism || username || password)) return undefined;
  throw new FatalError(
    `${settingLabel('kafkaSasl')}, ${settingLabel('kafkaUsername')} and ${settingLabel('kafkaPassword')} go together`,
  );
}
