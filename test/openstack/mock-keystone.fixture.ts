import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer, type ServerOptions } from 'node:https';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

/** Answers as Keystone does when a token validates itself. test/peers/keystone.test.ts checks that with a real one. */
export async function startMockKeystone(tls?: ServerOptions) {
  const keystone = {
    url: '',
    documents: new Map<string, object>(),
    /** The token of each request. */
    asked: [] as string[],
    /** Takes the place of the usual answer. */
    intercept: undefined as ((response: ServerResponse, answer: () => void) => void) | undefined,
    /** Returns a new token of the user `nova` in the project `own`. */
    issue(roles: readonly string[], more: object = {}): string {
      const token = `keystone-token-${keystone.documents.size}`;
      keystone.documents.set(token, {
        user: { id: 'id', name: 'nova' },
        project: { id: 'own' },
        roles: roles.map((name) => ({ name })),
        expires_at: '2999-01-01T00:00:00.000000Z',
        ...more,
      });
      return token;
    },
  };

  function listener({ url, headers }: IncomingMessage, response: ServerResponse): void {
    const token = String(headers['x-subject-token']);
    keystone.asked.push(token);
    const document = headers['x-auth-token'] === token && keystone.documents.get(token);
    const status = url !== '/v3/auth/tokens?nocatalog' ? 404 : document ? 200 : 401;
    const answer = (): void => void response.writeHead(status).end(JSON.stringify({ token: document }));
    if (keystone.intercept) keystone.intercept(response, answer);
    else answer();
  }

  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  keystone.url = `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return keystone;
}
