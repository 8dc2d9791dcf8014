import { settingsOf } from '@berth/base/testing';
import { expect, test, vi } from 'vitest';
import { saslFor } from './sasl.ts';

test("MSK's token is signed with AWS's usual credentials, for the region in the brokers' names", async () => {
  vi.stubEnv('AWS_ACCESS_KEY_ID', 'AKIDEXAMPLE');
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'not-a-real-key');
  vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true');
  vi.stubEnv('AWS_PROFILE', undefined);
  vi.stubEnv('AWS_REGION', undefined);
  const settings = settingsOf({ kafkaSasl: 'aws-msk-iam' });
  const sasl = saslFor(['boot-a1.c2.kafka-serverless.eu-west-1.amazonaws.com:9098'], settings);
  if (sasl?.mechanism !== 'oauthbearer') expect.unreachable();
  const { searchParams } = new URL(Buffer.from((await sasl.oauthBearerProvider()).value, 'base64url').toString());
  expect(searchParams.get('Action')).toBe('kafka-cluster:Connect');
  expect(searchParams.get('X-Amz-Credential')).toMatch(/^AKIDEXAMPLE\/\d+\/eu-west-1\/kafka-cluster\//);
  expect(() => saslFor(['127.0.0.1:9098'], settings)).toThrow('needs AWS_REGION');
});
