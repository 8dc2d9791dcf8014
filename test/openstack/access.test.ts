import { randomUUID } from 'node:crypto';
import { Tokens } from '@berth/base/service';
import { expect, it } from 'vitest';
import { PlacementAuthenticator } from '../../packages/openstack/src/access/placement-authenticator.ts';
import { startMockKeystone } from './mock-keystone.fixture.ts';
import { startPlacementApi } from './placement-api.fixture.ts';

const ENTRIES = {
  operator: { role: 'operator' },
  read: { role: 'read' },
  caller: { role: 'caller' },
  tenant: { role: 'caller', tenant: 'own' },
  agent: { role: 'agent' },
};
const tokenOf = (name: string): string => `berth-token-for-${name}`;
const TOKENS = new Tokens(
  Object.entries(ENTRIES).map(([name, entry]) => ({ value: { token: tokenOf(name), ...entry }, where: name })),
);
const FORGED = { 'x-roles': 'admin,service', 'x-project-id': 'other', 'x-identity-status': 'Confirmed' };

/** A reshape's empty body is 400 once the caller is let in. */
const ACTIONS = {
  read: ['GET', '/resource_providers'],
  candidates: ['GET', '/allocation_candidates?resources=VCPU:1'],
  write: ['PUT', '/traits/CUSTOM_A'],
  ownUsages: ['GET', '/usages?project_id=own'],
  otherUsages: ['GET', '/usages?project_id=own&project_id=other'],
  reshape: ['POST', '/reshaper', {}],
} as const;
const EVERYTHING = Object.keys(ACTIONS);
const READS = ['read', 'candidates', 'ownUsages', 'otherUsages'];
const ALL_BUT_RESHAPE = EVERYTHING.filter((action) => action !== 'reshape');

async function start(options?: Parameters<typeof startPlacementApi>[0]) {
  const placement = await startPlacementApi(options);
  /** The actions that get no 403. */
  async function allowedTo(token: string, headers: Record<string, string> = {}): Promise<string[]> {
    const allowed: string[] = [];
    for (const [action, [method, path, body]] of Object.entries(ACTIONS)) {
      const { status } = await placement.api(method, path, body, { 'x-auth-token': token, ...headers });
      expect(body ? [400, 403] : [200, 201, 204, 403], action).toContain(status);
      if (status !== 403) allowed.push(action);
    }
    return allowed;
  }
  const read = (headers: Record<string, string>) => placement.api('GET', '/resource_providers', undefined, headers);
  return { ...placement, allowedTo, read };
}

it("gives Keystone's roles the rights of Placement's default policy, whatever headers they add", async () => {
  const keystone = await startMockKeystone();
  const { allowedTo } = await start({ keystone });
  for (const [roles, scope, allowed] of [
    [['service'], {}, EVERYTHING],
    [['Admin'], {}, ALL_BUT_RESHAPE],
    [['member', 'reader'], {}, ['ownUsages']],
    [['reader'], { project: { id: 'third' } }, []],
    [['member'], {}, []],
    [['admin', 'service', 'reader'], { project: undefined, system: { all: true } }, []],
    [[], { project: undefined, roles: undefined }, []],
  ] as const) {
    expect(await allowedTo(keystone.issue(roles, scope), FORGED), roles.join()).toEqual(allowed);
  }
});

it("gives Berth's tokens the rights of their roles, and doesn't show them to Keystone", async () => {
  const keystone = await startMockKeystone();
  const { allowedTo } = await start({ tokens: TOKENS, keystone });
  const expected = { operator: EVERYTHING, read: READS, caller: READS, tenant: ['ownUsages'], agent: [] };
  for (const [name, allowed] of Object.entries(expected))
    expect(await allowedTo(tokenOf(name), FORGED), name).toEqual(allowed);
  expect(keystone.asked).toEqual([]);
  expect(await allowedTo(keystone.issue(['service']))).toEqual(EVERYTHING);
});

it.each(['tokens', 'keystone'])('with %s, a stranger gets the versions, and otherwise 401', async (kind) => {
  const keystone = await startMockKeystone();
  const { api, read, placementUrl } = await start(kind === 'tokens' ? { tokens: TOKENS } : { keystone });
  const unknown = randomUUID();
  for (const token of ['', 'admin', unknown]) {
    const { status, headers, body } = await read({ 'x-auth-token': token, ...FORGED });
    expect(status).toBe(401);
    expect(headers.get('www-authenticate')).toBe(kind === 'tokens' ? 'Bearer' : `Keystone uri="${keystone.url}"`);
    expect(JSON.stringify(body)).not.toContain(unknown);
  }
  expect((await api('GET', '/no-such-path')).status).toBe(401);
  expect((await fetch(`${placementUrl}/`)).status).toBe(200);
});

it("answers 503 while Keystone is down, and still takes Berth's tokens, also as a bearer's", async () => {
  const keystone = await startMockKeystone();
  const { read, placementUrl } = await start({ tokens: TOKENS, keystone });
  keystone.intercept = (response) => response.destroy();
  expect((await read({ 'x-auth-token': keystone.issue(['admin']) })).status).toBe(503);
  const headers = { authorization: `Bearer ${tokenOf('read')}` };
  expect((await fetch(`${placementUrl}/resource_providers`, { headers })).status).toBe(200);
});

it('with neither, believes the token and the headers as noauth2 does', async () => {
  const { allowedTo, read } = await start();
  expect(await allowedTo('admin')).toEqual(EVERYTHING);
  expect(await allowedTo('user')).toEqual([]);
  expect(await allowedTo('user', { 'x-roles': 'admin' })).toEqual(ALL_BUT_RESHAPE);
  expect(await allowedTo('user:own', { 'x-roles': 'member,reader' })).toEqual(['ownUsages']);
  expect(await allowedTo('admin', { 'openstack-system-scope': 'all' })).toEqual([]);
  expect((await read({ 'x-auth-token': '' })).status).toBe(401);
});

it('with neither, gives a web page no way in: not by its origin, nor by a name that it points at loopback', async () => {
  const { placementUrl, context, read } = await start();
  const origin = 'https://example.com';
  expect((await read({ origin })).status).toBe(200);
  const headers = { origin, 'access-control-request-method': 'GET', 'access-control-request-headers': 'x-auth-token' };
  const preflight = await fetch(`${placementUrl}/resource_providers`, { method: 'OPTIONS', headers });
  expect([preflight.status, preflight.headers.has('access-control-allow-origin')]).toEqual([401, false]);
  const authenticator = new PlacementAuthenticator({ host: '127.0.0.1' }, context);
  await expect(authenticator.authenticate({ host: 'example.com', 'x-auth-token': 'admin' })).rejects.toThrow('Host');
});

it('may listen beyond loopback only with tokens or a Keystone', async () => {
  const { context } = await start();
  for (const host of ['0.0.0.0', '::', '']) {
    expect(() => new PlacementAuthenticator({ host }, context)).toThrow('listens only on loopback');
    for (const access of [{ tokens: TOKENS }, { keystone: await startMockKeystone() }]) {
      const authenticator = new PlacementAuthenticator({ host, ...access }, context);
      await expect(authenticator.authenticate({ 'x-auth-token': 'admin' })).rejects.toMatchObject({ status: 401 });
    }
  }
});
