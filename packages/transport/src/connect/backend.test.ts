import { fileURLToPath } from 'node:url';
import { systemClock } from '@berth/base';
import { settingsOf } from '@berth/base/testing';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { openClusterBackend } from './backend.ts';

const NOT_PEM = fileURLToPath(new URL('../../package.json', import.meta.url));
const context = {
  clock: systemClock,
  random: Math.random,
  logger: pino({ enabled: false }),
  signal: AbortSignal.abort(),
};

test.for<[Parameters<typeof settingsOf>[0], string]>([
  [{ kafkaSasl: 'PLAIN' }, 'BERTH_KAFKA_PASSWORD (--kafka-password) go together'],
  [{ kafkaSasl: 'gssapi' }, 'must be plain, scram-sha-256, scram-sha-512, oauthbearer or aws-msk-iam'],
  [{ kafkaSasl: 'oauthbearer' }, 'oauthbearer needs BERTH_KAFKA_OAUTH_TOKEN_FILE'],
  [{ kafkaOauthTokenFile: 'token' }, 'needs BERTH_KAFKA_SASL (--kafka-sasl) set to oauthbearer'],
  [{ kafkaSasl: 'oauthbearer', kafkaOauthTokenFile: 'token', kafkaPassword: 'p' }, 'is not used with'],
  [{ kafkaSasl: 'oauthbearer', kafkaOauthUrl: 'http://login.invalid/token' }, 'must use https'],
  [{ kafkaSasl: 'oauthbearer', kafkaOauthTokenFile: 'token', kafkaOauthExtensions: 'pool' }, 'must be NAME=VALUE'],
  [{ kafkaSasl: 'aws-msk-iam', kafkaUsername: 'me' }, 'is not used with aws-msk-iam'],
  [{ redisUrl: 'redis://127.0.0.1:1/cache' }, 'only a database number'],
  [{ kafkaCaFile: 'ca.pem' }, 'needs BERTH_KAFKA_TLS'],
  [{ kafkaCaFile: 'missing.pem', kafkaTls: 'true' }, "can't be read (ENOENT)"],
  [{ kafkaCaFile: NOT_PEM, kafkaTls: 'true' }, 'must name a PEM file'],
  [{ redisCaFile: 'ca.pem' }, 'to start with rediss://'],
  [{ redisUrl: 'redis://:100%@127.0.0.1:1' }, 'percent-encoded'],
  [{ redisUrl: 'redis://127.0.0.1:1/x@127.0.0.1:1' }, 'percent-encoded'],
  [{ kafkaReplicas: '0' }, 'must be a number from 1 to 99'],
])('%j is rejected before any connection is opened', ([values, message]) => {
  const settings = settingsOf({ kafkaBrokers: '127.0.0.1:1', redisUrl: 'redis://127.0.0.1:1', ...values });
  expect(() => openClusterBackend([], settings, context)).toThrow(message);
});
