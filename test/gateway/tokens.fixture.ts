import { Tokens } from '@berth/base/service';
import { onTestFinished } from 'vitest';
import { startGateway } from './gateway.fixture.ts';

export const tokenOf = (user: string): string => `a-token-for-tests-${user}`;

export function tokensOf(users: Record<string, object>): Tokens {
  return new Tokens(
    Object.entries(users).map(([user, rights]) => ({ value: { token: tokenOf(user), ...rights }, where: user })),
  );
}

/** Starts a gateway with a token for each user. `as` calls it with that token. */
export async function startWithUsers(users: Record<string, object>) {
  const tokens = tokensOf(users);
  const gateway = await startGateway(tokens);
  const hangUp = new AbortController();
  onTestFinished(() => hangUp.abort());
  function as(user: string) {
    const init = { headers: { authorization: `Bearer ${tokenOf(user)}` } };
    return {
      get: (path: string) => gateway.call(`/v1/${path}`, init),
      post: (body: unknown, path = 'messages') =>
        gateway.call(`/v1/${path}`, { ...init, method: 'POST', body: JSON.stringify(body) }),
      listen: () => fetch(`${gateway.url}/v1/events`, { ...init, signal: hangUp.signal }),
    };
  }
  return { ...gateway, tokens, as };
}
