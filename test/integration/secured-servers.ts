import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import kafkajs, { type AclEntry } from 'kafkajs';
import { type LocalKafka, startKafka } from '../../deploy/local/kafka.ts';
import { freePort, LOOPBACK } from '../../deploy/local/loopback.ts';
import { type LocalRedis, startRedis } from '../../deploy/local/redis.ts';
import type { Certificate } from './certificates.ts';

// The ACLs are parsed from docs/guides/security.md, so that the tests use exactly what an operator copies.
const PAGE = readFileSync(new URL('../../docs/guides/security.md', import.meta.url), 'utf8');
const ACL_ROW = /^\| `([\w-]+)` \| ([\w, ]+) \| (Topic|Group|TransactionalId) \| (.+) \|$/gm;

function documentedAcls(): AclEntry[] {
  return [...PAGE.matchAll(ACL_ROW)].flatMap(([, principal, operations = '', resource = '', names = '']) =>
    operations.split(', ').flatMap((operation) =>
      names
        .replaceAll('`', '')
        .split(', ')
        .map((name) => ({
          principal: `User:${principal}`,
          host: '*',
          permissionType: kafkajs.AclPermissionTypes.ALLOW,
          operation: constantOf(kafkajs.AclOperationTypes, operation),
          resourceType: constantOf(kafkajs.AclResourceTypes, resource),
          resourceName: name.replace(/\*$/, ''),
          resourcePatternType: kafkajs.ResourcePatternTypes[name.endsWith('*') ? 'PREFIXED' : 'LITERAL'],
        })),
    ),
  );
}

/** What two services need to run, for the cell `older`. They may not create or alter topics, nor use the archives. */
function aclsOfOlderCell(): AclEntry[] {
  const { ALTER_CONFIGS, CREATE } = kafkajs.AclOperationTypes;
  return documentedAcls()
    .filter(
      ({ principal, operation }) =>
        ['User:placement-state', 'User:gateway'].includes(principal) && ![ALTER_CONFIGS, CREATE].includes(operation),
    )
    .filter(({ resourceName }) => !['berth.scheduler', 'berth.history', 'berth.usage'].includes(resourceName))
    .map((acl) => ({ ...acl, resourceName: acl.resourceName.replace('berth', 'older') }));
}

/** The lines of a Redis ACL file. */
function documentedRedisUsers(password: string): string[] {
  return (PAGE.match(/^user .*$/gm) ?? []).map((line) => line.replace('PASSWORD', password));
}

function constantOf(constants: object, word: string): number {
  return (constants as Record<string, number>)[word.replace(/\B[A-Z]/g, '_$&').toUpperCase()] as number;
}

/** The password of every user. It has an `@` to test percent-encoding in URLs. */
export const PASSWORD = `${randomBytes(12).toString('hex')}@x`;

/** Together the principals cover every SASL mechanism. `agent` uses a client certificate instead. */
export const MECHANISMS = {
  'placement-state': 'scram-sha-512',
  scheduler: 'scram-sha-256',
  gateway: 'plain',
  caller: 'plain',
  operator: 'plain',
  reader: 'plain',
} as const;

export interface Keys {
  readonly authority: Certificate;
  readonly server: Certificate;
}

export interface SecuredKafka extends LocalKafka {
  readonly listeners: Readonly<Record<'SSL' | 'SASL_SSL' | 'SASL_PLAINTEXT', string>>;
}

/**
 * Starts a broker that allows only the documented ACLs. Its PLAINTEXT listener is for the broker itself and for the
 * test.
 */
export async function startSecuredKafka(directory: string, { authority, server }: Keys): Promise<SecuredKafka> {
  const [port, controllerPort] = [await freePort(), await freePort()];
  const address = async (): Promise<string> => `${LOOPBACK}:${await freePort()}`;
  const listeners = { SSL: await address(), SASL_SSL: await address(), SASL_PLAINTEXT: await address() };
  const all = { ...listeners, PLAINTEXT: `${LOOPBACK}:${port}`, CONTROLLER: `${LOOPBACK}:${controllerPort}` };
  const users = Object.entries(MECHANISMS);
  const plainUsers = users
    .filter(([, mechanism]) => mechanism === 'plain')
    .map(([user]) => `user_${user}="${PASSWORD}"`);
  const plain = `org.apache.kafka.common.security.plain.PlainLoginModule required ${plainUsers.join(' ')};`;
  const scram = 'org.apache.kafka.common.security.scram.ScramLoginModule required;';
  const oauth =
    'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";';
  const kafka = await startKafka({
    directory: join(directory, 'kafka'),
    port,
    controllerPort,
    formatArguments: users
      .filter(([, mechanism]) => mechanism !== 'plain')
      .flatMap(([user, mechanism]) => [
        '--add-scram',
        `${mechanism.toUpperCase()}=[name=${user},password=${PASSWORD}]`,
      ]),
    properties: {
      listeners: Object.entries(all)
        .map(([name, where]) => `${name}://${where}`)
        .join(),
      'listener.security.protocol.map':
        'SSL:SSL,SASL_SSL:SASL_SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT',
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS',
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': server.both,
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': authority.cert,
      'ssl.principal.mapping.rules': 'RULE:^CN=(.*)$/$1/',
      'listener.name.ssl.ssl.client.auth': 'required',
      'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
      'listener.name.sasl_ssl.plain.sasl.jaas.config': plain,
      'listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config': scram,
      'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config': scram,
      'listener.name.sasl_plaintext.sasl.enabled.mechanisms': 'PLAIN,OAUTHBEARER',
      // Without a handler of its own, the broker accepts any unsigned JWT that has not expired.
      'listener.name.sasl_plaintext.oauthbearer.sasl.jaas.config': oauth,
      'listener.name.sasl_plaintext.plain.sasl.jaas.config': plain,
      // kafkajs reauthenticates 10 s before its session ends, so with this setting it does so every 2 s.
      'connections.max.reauth.ms': 12_000,
    },
  });
  const admin = new kafkajs.Kafka({ brokers: kafka.brokers, logLevel: kafkajs.logLevel.NOTHING }).admin();
  await admin.connect();
  await admin.createAcls({ acl: [...documentedAcls(), ...aclsOfOlderCell()] }).finally(() => admin.disconnect());
  return { ...kafka, listeners };
}

export interface SecuredRedis extends LocalRedis {
  readonly tlsAddress: string;
}

/** Starts a Redis with the documented users and a default user. Its TLS port also requires a client certificate. */
export async function startSecuredRedis(directory: string, { authority, server }: Keys): Promise<SecuredRedis> {
  const tlsPort = await freePort();
  const users = join(directory, 'users.acl');
  await writeFile(users, [`user default on >${PASSWORD} ~* &* +@all`, ...documentedRedisUsers(PASSWORD)].join('\n'));
  const certificates = [
    '--tls-cert-file',
    server.cert,
    '--tls-key-file',
    server.key,
    '--tls-ca-cert-file',
    authority.cert,
  ];
  const flags = ['--aclfile', users, '--tls-port', String(tlsPort), ...certificates];
  return {
    ...(await startRedis({ directory: join(directory, 'redis'), flags })),
    tlsAddress: `${LOOPBACK}:${tlsPort}`,
  };
}
