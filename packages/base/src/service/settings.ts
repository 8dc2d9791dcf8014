import { name as nameSchema } from '@berth/api/fields';
import { Command, Option } from 'commander';
import { z } from 'zod';
import { FatalError } from '../runtime/retry.ts';
import * as addresses from './addresses.ts';

const text = z.string().min(1, 'is empty');
const optionalText = text.optional();
const boolean = z.stringbool('must be true or false');
const replicas = z
  .string()
  .regex(/^[1-9]\d?$/, 'must be a number from 1 to 99')
  .transform(Number);

const days = z
  .string()
  .refine(
    (text) => /^\d*\.?\d+$/.test(text) && Number(text) > 0 && Number(text) <= 36_500,
    'must be a number of days above 0, up to 36500',
  )
  .transform(Number);

const SASL_MECHANISMS = 'plain, scram-sha-256, scram-sha-512, oauthbearer or aws-msk-iam';
const saslMechanism = z.enum(
  ['plain', 'scram-sha-256', 'scram-sha-512', 'oauthbearer', 'aws-msk-iam'],
  `must be ${SASL_MECHANISMS}`,
);

// The client's secret is sent to this address, so it may be unencrypted only within this machine.
const tokenEndpoint = z
  .url({ protocol: /^https?$/, error: 'must be a URL such as https://login.example.com/oauth2/token' })
  .regex(
    /^(https:\/\/[^@]*|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/.*)?)$/,
    'must use https, and hold no login',
  );

const keystoneUrl = z
  .url({ protocol: /^https?$/, error: 'must be a URL such as https://keystone.example.com:5000/v3' })
  .regex(/^[!#-~]+$/, 'must be percent-encoded')
  .regex(/^[^@?#]+$/, 'must hold no login and no query');

const saslExtensions = z
  .string()
  .transform((list) => list.split(',').map((pair) => pair.trim()))
  .refine((pairs) => pairs.every((pair) => /^[a-z]+=[ -~]+$/i.test(pair)), 'must be NAME=VALUE, or several with commas')
  .transform((pairs): Record<string, string> => Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/))));

const LOG_LEVELS = 'trace, debug, info, warn, error, fatal or silent';
const logLevel = z.enum(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'], `must be ${LOG_LEVELS}`);

const addressList = z
  .string()
  .transform((list) => list.split(',').map((address) => address.trim()))
  .refine(
    (list) => list.every((address) => addresses.BROKER_PATTERN.test(address)),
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
  .pipe(z.url({ protocol: /^rediss?$/, error: 'must be a URL such as redis://127.0.0.1:6379' }))
  .refine((url) => !/\/\/[^/]*\/\d*[^\d?#]/.test(url), 'may have only a database number as its path, such as /0');

function isDecodable(url: string): boolean {
  try {
    decodeURIComponent(url);
    return true;
  } catch {
    return false;
  }
}

/** `placeholder` stands for the flag's value in the help. */
function setting<Schema extends z.ZodType>(
  placeholder: string,
  help: string,
  schema: Schema,
): { placeholder: string; help: string; schema: Schema } {
  return { placeholder, help, schema };
}

/**
 * The settings that several commands share. Each is both a flag and an environment variable: `dataDir` is --data-dir
 * and BERTH_DATA_DIR. A service lists the ones that it takes in its own settings.ts.
 */
const SETTINGS = {
  kafkaBrokers: setting('list', 'Kafka, as HOST:PORT,...', addressList.optional()),
  kafkaTls: setting('boolean', 'true to reach Kafka over TLS', boolean.optional()),
  kafkaCaFile: setting('file', "the authorities to trust for Kafka, as PEM; Node's own by default", optionalText),
  kafkaCertFile: setting('file', 'a client certificate for Kafka, as PEM', optionalText),
  kafkaKeyFile: setting('file', "that certificate's key", optionalText),
  kafkaSasl: setting('mechanism', SASL_MECHANISMS, z.string().toLowerCase().pipe(saslMechanism).optional()),
  kafkaUsername: setting('name', 'the SASL user', optionalText),
  kafkaPassword: setting('password', 'the SASL password; prefer the variable, as others can see a flag', optionalText),
  kafkaOauthUrl: setting('url', 'the OAuth token endpoint, at which the SASL user logs in', tokenEndpoint.optional()),
  kafkaOauthScope: setting('scope', 'the scope to ask that endpoint for', optionalText),
  kafkaOauthTokenFile: setting('file', 'a file that holds a current OAuth token, instead of an endpoint', optionalText),
  kafkaOauthExtensions: setting('list', 'SASL extensions for OAuth, as NAME=VALUE,...', saslExtensions.optional()),
  kafkaReplicas: setting(
    'number',
    'the replicas of each topic that Berth creates; 3 by default, or as many as there are brokers',
    replicas.optional(),
  ),
  redisUrl: setting('url', 'Redis, as redis://[USER:PASSWORD@]HOST:PORT, or rediss:// for TLS', redisUrl.optional()),
  redisSentinels: setting(
    'list',
    "Redis Sentinels, as HOST:PORT,...; the Redis URL then has the primary's name as its host",
    addressList.optional(),
  ),
  redisSentinelUsername: setting('name', 'the user for the Sentinels', optionalText),
  redisSentinelPassword: setting('password', 'the password for the Sentinels; prefer the variable', optionalText),
  redisCaFile: setting('file', "the authorities to trust for Redis, as PEM; Node's own by default", optionalText),
  redisCertFile: setting('file', 'a client certificate for Redis, as PEM', optionalText),
  redisKeyFile: setting('file', "that certificate's key", optionalText),
  cell: setting('name', 'the prefix of the topics', addresses.cellName.default(addresses.DEFAULT_CELL)),
  dataDir: setting(
    'folder',
    'where an embedded cell keeps its ledger, a gateway its index of the history, and an agent its jobs',
    text.default('.berth'),
  ),
  historyDays: setting('number', 'for how many days the history is kept; 30 by default', days.optional()),
  host: setting('address', 'the address to listen on', text.default('127.0.0.1')),
  port: setting(
    'number',
    `the port to listen on, or 0 for a free one; ${addresses.DEFAULT_PORT} for up and gateway, otherwise none`,
    port.optional(),
  ),
  tokensFile: setting('file', 'the tokens that HTTP callers must show; needed to listen beyond loopback', optionalText),
  tlsCertFile: setting('file', 'a certificate with its chain, as PEM; the port then speaks HTTPS', optionalText),
  tlsKeyFile: setting('file', "that certificate's key", optionalText),
  placementPort: setting('number', "a port on which to serve OpenStack Placement's API too", port.optional()),
  placementHost: setting('address', 'the address of that port; by default the same as --host', optionalText),
  keystoneUrl: setting('url', 'the Keystone that validates the tokens on that port', keystoneUrl.optional()),
  keystoneCaFile: setting('file', "the authorities to trust for Keystone, as PEM; Node's own by default", optionalText),
  url: setting(
    'url',
    'the gateway, used when no brokers are set or when given as a flag',
    addresses.gatewayUrl.default(addresses.DEFAULT_URL),
  ),
  token: setting('token', 'the token to send to the gateway', addresses.tokenText.optional()),
  caFile: setting('file', "the authorities to trust for the gateway, as PEM; Node's own by default", optionalText),
  machineId: setting('id', "this machine's id; derived from the system by default", nameSchema.optional()),
  plugin: setting(
    'file',
    'a module that adds constraints, costs or solvers; repeat it, or use commas, for several',
    z.array(text).optional(),
  ),
  logLevel: setting('level', `${LOG_LEVELS}; info by default`, logLevel.optional()),
};

export type SettingName = keyof typeof SETTINGS;
type Value<Name extends SettingName> = z.output<(typeof SETTINGS)[Name]['schema']>;

export const KAFKA_SETTINGS = namesStartingWith('kafka');
/** The settings with which a service reaches its cell on Kafka and Redis. */
export const CLUSTER_SETTINGS: SettingName[] = [...KAFKA_SETTINGS, ...namesStartingWith('redis'), 'cell'];
export const CLIENT_SETTINGS: SettingName[] = [...KAFKA_SETTINGS, 'cell', 'url', 'token', 'caFile'];
export const LISTEN_SETTINGS: SettingName[] = ['host', 'port', 'tokensFile', 'tlsCertFile', 'tlsKeyFile'];
export const PLACEMENT_API_SETTINGS = [...namesStartingWith('placement'), ...namesStartingWith('keystone')];

function namesStartingWith(prefix: string): SettingName[] {
  return (Object.keys(SETTINGS) as SettingName[]).filter((name) => name.startsWith(prefix));
}

export function commandWithSettings(name: string, settings: readonly SettingName[]): Command {
  return settings.reduce((command, setting) => command.addOption(optionFor(setting)), new Command(name));
}

export function optionFor(name: SettingName, help: string = SETTINGS[name].help): Option {
  const { placeholder, schema } = SETTINGS[name];
  const flag = name.replace(/[A-Z]/g, '-$&').toLowerCase();
  const variable = `BERTH_${flag.replaceAll('-', '_').toUpperCase()}`;
  const option = new Option(`--${flag} <${placeholder}>`, help).env(variable).default(schema.parse(undefined));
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
    return this.isFlag('url') ? undefined : this.get('kafkaBrokers');
  }

  isFlag(name: SettingName): boolean {
    return this.#command.getOptionValueSource(name) === 'cli';
  }
}
