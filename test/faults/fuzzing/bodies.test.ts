import { expect, test } from 'vitest';
import { host, startGateway } from '../../gateway/gateway.fixture.ts';

test.for<[string, () => string]>([
  ['nesting', () => '['.repeat(8e6) + ']'.repeat(8e6)],
  ['as much nesting as is parsed', () => '['.repeat(1e6) + ']'.repeat(1e6)],
  ['empty objects', () => `[${'{},'.repeat(5e6)}0]`],
  ['numbers', () => `[${'0,'.repeat(8e6)}0]`],
])('a body of %s is refused, and the next is served', async ([, body]) => {
  const { call, post } = await startGateway();
  const answer = await call('/v1/messages', { method: 'POST', body: Buffer.from(body()) });
  expect(JSON.stringify(answer.body)).toContain('"code":"too-large"');
  expect((await post(host('h1'))).body.status).toBe('applied');
});
