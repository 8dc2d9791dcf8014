import { expect, test } from 'vitest';
import { Door } from './door.ts';
import { Tokens } from './tokens.ts';

const token = 'a-token-for-these-tests';
const tokens = new Tokens([{ value: { token, role: 'read' }, where: 'tokens:1' }]);

test.for(['0.0.0.0', '::', '192.0.2.1', 'berth.example', '127.0.0.1.example'])('%s needs tokens', (host) => {
  expect(() => new Door(host, undefined)).toThrow('set BERTH_TOKENS_FILE');
  const headers = { host: 'berth.example', authorization: `bearer ${token}` };
  expect(new Door(host, tokens).admit(headers)).toEqual({ role: 'read' });
});

test.for(['127.0.0.1', '127.8.8.8', '::1', 'localhost'])('on %s, whoever calls is an operator', (host) => {
  expect(new Door(host, undefined).admit({ host: 'localhost' })).toEqual({ role: 'operator' });
});
