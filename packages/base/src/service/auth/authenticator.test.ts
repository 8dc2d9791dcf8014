import { expect, test } from 'vitest';
import { Authenticator } from './authenticator.ts';
import { Tokens } from './tokens.ts';

const token = 'a-token-for-these-tests';
const tokens = new Tokens([{ value: { token, role: 'read' }, where: 'tokens:1' }]);

test.for(['0.0.0.0', '::', '192.0.2.1', 'berth.example', '127.0.0.1.example'])(
  'listening on %s requires tokens',
  (host) => {
    expect(() => new Authenticator(host, undefined)).toThrow('set BERTH_TOKENS_FILE');
    const headers = { host: 'berth.example', authorization: `bearer ${token}` };
    expect(new Authenticator(host, tokens).authenticate(headers)).toEqual({ role: 'read' });
  },
);

test.for(['127.0.0.1', '127.8.8.8', '::1', 'localhost'])(
  'on %s without tokens, every caller is an operator',
  (host) => {
    expect(new Authenticator(host, undefined).authenticate({ host: 'localhost' })).toEqual({
      role: 'operator',
    });
  },
);
