import { join } from 'node:path';
import { FatalError } from '@berth/base';
import { settingsOf } from '@berth/base/testing';
import { expect, test } from 'vitest';
import { readTokens } from '../../packages/base/src/service/tokens-file.ts';
import { folderWith } from './berth.fixture.ts';

const SECRET = 'a-secret-for-these-tests';

test.for([
  ['', 'holds no tokens'],
  [`${SECRET}: operator`, 'tokens:1: token: must be text'],
  [`- {token: *${SECRET}, role: read}`, 'tokens:1: not valid YAML or JSON'],
  [`{"role": "read"}\n{"token": ${SECRET}}`, 'tokens:2: not valid YAML or JSON'],
  ['- {token: short, role: read}', '16 or more'],
  [`- {token: ${SECRET}, role: caller, tenants: a}`, 'did you mean tenant'],
  [`- {token: ${SECRET}, role: caller, tenant: }`, 'tenant: '],
  [`- {token: ${SECRET}, role: operator, tenant: a}`, 'for the caller role only'],
  [`- {token: ${SECRET}, role: read}\n- {token: ${SECRET}, role: operator}`, 'tokens:2: an earlier entry'],
] as const)('the tokens file %j is rejected without quoting a token', async ([tokens, message]) => {
  const reading = readTokens(settingsOf({ tokensFile: join(await folderWith({ tokens }), 'tokens') }));
  await expect(reading).rejects.toThrow(FatalError);
  await expect(reading).rejects.toThrow(message);
  await expect(reading).rejects.not.toThrow(SECRET.slice(0, 8));
});

test('a role may be written in any letter case', async () => {
  const folder = await folderWith({ tokens: `- {token: ${SECRET}, role: Operator}` });
  const tokens = await readTokens(settingsOf({ tokensFile: join(folder, 'tokens') }));
  expect(tokens?.principalOf(SECRET)).toEqual({ role: 'operator' });
});
