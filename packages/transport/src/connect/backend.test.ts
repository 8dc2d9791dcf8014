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
  [{ kafkaSasl: 'gssapi' }, 'must be plain, scram-sha-256 or scram-sha-512'],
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
