import { readFileSync } from 'node:fs';
import { createSecureContext, type SecureContext } from 'node:tls';
import type { Topic } from '@berth/contracts';
import { KafkaLog, type Sasl } from '@berth/log';
import { type Context, FatalError } from '@berth/runtime';
import { labelOf, type Settings } from './settings.ts';

type Server = 'kafka' | 'redis';

/** `needs` are the topics that the command can't do without. */
export function kafkaLog(
  brokers: readonly string[],
  needs: readonly Topic[],
  settings: Settings,
  { logger }: Context,
): KafkaLog {
  return new KafkaLog({
    brokers,
    needs,
    logger,
    cell: settings.get('cell'),
    replicas: settings.get('kafkaReplicas'),
    tls: tlsFor('kafka', settings.get('kafkaTls') ?? false, `${labelOf('kafkaTls')} set to true`, settings),
    sasl: saslFor(settings),
  });
}

export function redisTls(url: string, settings: Settings): SecureContext | undefined {
  const isOn = new URL(url).protocol === 'rediss:';
  return tlsFor('redis', isOn, `${labelOf('redisUrl')} to start with rediss://`, settings);
}

/** A certificate without TLS is refused: whoever set it believes that the connection is private. */
function tlsFor(server: Server, isOn: boolean, how: string, settings: Settings): SecureContext | undefined {
  const names = [`${server}CaFile`, `${server}CertFile`, `${server}KeyFile`] as const;
  const given = names.filter((name) => settings.get(name) !== undefined);
  if (!isOn) {
    if (given[0]) throw new FatalError(`${labelOf(given[0])} needs ${how}`);
    return undefined;
  }
  const [ca, cert, key] = names.map((name) => readPem(settings.get(name), labelOf(name)));
  const pair = `${labelOf(names[1])} and ${labelOf(names[2])}`;
  if (!cert !== !key) throw new FatalError(`${pair} go together`);
  try {
    return createSecureContext({ ca, cert, key });
  } catch (error) {
    throw new FatalError(
      `${pair} must be a certificate and its unencrypted key: ${(error as Error).message}`,
    );
  }
}

function readPem(path: string | undefined, label: string): string | undefined {
  if (path === undefined) return undefined;
  let text: string;
  try {
    text = readFileSync(path, 'utf8');
  } catch (error) {
    // The message would repeat the value, which may be a key that was given in place of its path.
    throw new FatalError(
      `${label} names a file that can't be read (${(error as NodeJS.ErrnoException).code})`,
    );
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
    `${labelOf('kafkaSasl')}, ${labelOf('kafkaUsername')} and ${labelOf('kafkaPassword')} go together`,
  );
}
