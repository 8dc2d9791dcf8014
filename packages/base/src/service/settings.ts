import { Command, Option } from 'commander';
import { z } from 'zod';
import { FatalError } from '../runtime/retry.ts';
import {
  BROKER_PATTERN,
  cellName,
  DEFAULT_CELL,
  DEFAULT_PORT,
  DEFAULT_URL,
  gatewayUrl,
  tokenText,
} from './addresses.ts';

const text = z.string().min(1, 'is empty');

const brokerList = z
  .string()
  .transform((list) => list.split(',').map((broker) => broker.trim()))
  .refine(
    (brokers) => brokers.every((broker) => BROKER_PATTERN.test(broker)),
    'must be HOST:PORT, or several with commas',
  );

const port = z
  .string()
  .refine((digits) => /^\d+$/.test(digits) && Number(digits) <= 65_535, 'must be a number from 0 to 65535')
  .transform(Number);

// An unescaped /, ? or # would end the credentials early, and part of the password would be dialled and logged as the
// host.
const redisUrl = z
  .string()
  .refine(
    (url) => !/\/\/.*[/?#].*@/.test(url) && isDecodable(url),
    'must have its password percent-encoded, such as %2F for /',
  )
  .pipe(z.url({ protocol: /^rediss?$/, error: 'must be a URL such as redis://127.0.0.1:6379' }));

function isDecodable(url: string): boolean {
  try {
    decodeURIComponent(url);
    return true;
  } catch {
    return false;
  }
}

/**
 * The settings that several commands share. Each is both a flag and an environment variable: `dataDir` is --data-dir
 * and BERTH_DATA_DIR. A service lists the ones that it takes in its own settings.ts.
 */
const SETTINGS = {
  kafkaBrokers: {
    flags: '--kafka-brokers <list>',
    help: 'Kafka, as HOST:PORT,...',
    schema: brokerList.optional(),
  },
  kafkaTls: {
    flags: '--kafka-tls <boolean>',
    help: 'true to reach Kafka over TLS',
    schema: z.stringbool('must be true or false').optional(),
  },
  kafkaCaFile: {
    flags: '--kafka-ca-file <file>',
    help: "the authorities to trust for Kafka, as PEM; Node's own by default",
    schema: text.optional(),
  },
  kafkaCertFile: {
    flags: '--kafka-cert-file <file>',
    help: 'a client certificate for Kafka, as PEM',
    schema: text.optional(),
  },
  kafkaKeyFile: { flags: '--kafka-key-file <file>', help: "that certificate's key", schema: text.optional() },
  kafkaSasl: {
    flags: '--kafka-sasl <mechanism>',
    help: 'plain, scram-sha-256 or scram-sha-512',
    schema: z
      .string()
      .toLowerCase()
      .pipe(z.enum(['plain', 'scram-sha-256', 'scram-sha-512'], 'must be plain, scram-sha-256 or scram-sha-512'))
      .optional(),
  },
  kafkaUsername: { flags: '--kafka-username <name>', help: 'the SASL user', schema: text.optional() },
  kafkaPassword: {
    flags: '--kafka-password <password>',
    help: 'the SASL password; prefer the variable, as others can see a flag',
    schema: text.optional(),
  },
  kafkaReplicas: {
    flags: '--kafka-replicas <number>',
    help: 'the replicas of each topic that Berth creates; 3 by default, or as many as there are brokers',
    schema: z
      .string()
      .regex(/^[1-9]\d?$/, 'must be a number from 1 to 99')
      .transform(Number)
      .optional(),
  },
  redisUrl: {
    flags: '--redis-url <url>',
    help: 'Redis, as redis://[USER:PASSWORD@]HOST:PORT, or rediss:// for TLS',
    schema: redisUrl.optional(),
  },
  redisCaFile: {
    flags: '--redis-ca-file <file>',
    help: "the authorities to trust for Redis, as PEM; Node's own by default",
    schema: text.optional(),
  },
  redisCertFile: {
    flags: '--redis-cert-file <file>',
    help: 'a client certificate for Redis, as PEM',
    schema: text.optional(),
  },
  redisKeyFile: { flags: '--redis-key-file <file>', help: "that certificate's key", schema: text.optional() },
  cell: { flags: '--cell <name>', help: 'the prefix of the topics', schema: cellName.default(DEFAULT_CELL) },
  dataDir: {
    flags: '--data-dir <folder>',
    help: 'where an embedded cell keeps its ledger',
    schema: text.default('.berth'),
  },
  host: {
    flags: '--host <address>',
    help: 'the address to listen on',
    schema: text.default('127.0.0.1'),
  },
  port: {
    flags: '--port <number>',
    help: `the port to listen on, or 0 for a free one; ${DEFAULT_PORT} for up and gateway, otherwise none`,
    schema: port.optional(),
  },
  tokensFile: {
    flags: '--tokens-file <file>',
    help: 'the tokens that HTTP callers must show; needed to listen beyond loopback',
    schema: text.optional(),
  },
  url: {
    flags: '--url <url>',
    help: 'the gateway, used when no brokers are set or when given as a flag',
    schema: gatewayUrl.default(DEFAULT_URL),
  },
  token: {
    flags: '--token <token>',
    help: 'the token to send to the gateway',
    schema: tokenText.optional(),
  },
  plugin: {
    flags: '--plugin <file>',
    help: 'a module that adds constraints, costs or solvers; repeat it, or use commas, for several',
    schema: z.array(text).optional(),
  },
  logLevel: {
    flags: '--log-level <level>',
    help: 'trace, debug, info, warn, error, fatal or silent; info by default',
    schema: z
      .enum(
        ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'],
        'must be trace, debug, info, warn, error, fatal or silent',
      )
      .optional(),
  },
};

export type SettingName = keyof typeof SETTINGS;
type Value<Name extends SettingName> = z.output<(typeof SETTINGS)[Name]['schema']>;

export const KAFKA_SETTINGS = namesStartingWith('kafka');
export const REDIS_SETTINGS = namesStartingWith('redis');
export const LISTEN_SETTINGS: SettingName[] = ['host', 'port', 'tokensFile'];

function namesStartingWith(prefix: string): SettingName[] {
  return (Object.keys(SETTINGS) as SettingName[]).filter((name) => name.startsWith(prefix));
}

export function commandWithSettings(name: string, settings: readonly SettingName[]): Command {
  return settings.reduce((command, setting) => command.addOption(optionFor(setting)), new Command(name));
}

export function optionFor(name: SettingName, help: string = SETTINGS[name].help): Option {
  const { flags, schema } = SETTINGS[name];
  const variable = `BERTH_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
  const option = new Option(flags, help).env(variable).default(schema.parse(undefined));
  return name === 'plugin'
    ? option.argParser((list, previous: string[] = []) => [...previous, ...list.split(',')])
    : option;
}

/** Names a setting in an error message, such as "BERTH_PORT (--port)". */
export function settingLabel(name: SettingName): string {
  const { envVar, long } = optionFor(name);
  return `${envVar} (${long})`;
}

/** A command's settings. Each is validated when it is read. An error never quotes a value, which may be secret. */
export class Settings {
  readonly #command: Command;

  constructor(command: Command) {
    this.#command = command;
  }

  get<Name extends SettingName>(name: Name): Value<Name> {
    const parsed = SETTINGS[name].schema.safeParse(this.#command.getOptionValue(name));
    if (!parsed.success) throw new FatalError(`${settingLabel(name)} ${parsed.error.issues[0]?.message}`);
    return parsed.data as Value<Name>;
  }

  /** Returns undefined if a client should use the gateway. A --url flag overrides brokers in the environment. */
  clientBrokers(): string[] | undefined {
    return this.#command.getOptionValueSource('url') === 'cli' ? undefined : this.get('kafkaBrokers');
  }
}
