import { randomUUID } from 'node:crypto';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { type RunningBerth, serveBerth } from './berth-server.ts';
import { PASSWORD, type RunningKeystone, serveKeystone } from './keystone-server.ts';
import { placementTestsPython } from './python-environments.ts';

let keystone: RunningKeystone;
let berth: RunningBerth;
let project: string;

beforeAll(async () => {
  keystone = await serveKeystone();
  berth = await serveBerth({ flags: ['--keystone-url', keystone.url] });
  project = await keystone.create('project', { name: 'own' });
  const service_id = await keystone.create('service', { type: 'placement' });
  await keystone.create('endpoint', { service_id, interface: 'public', url: berth.url });
  return () => Promise.all([berth.stop(), keystone.stop()]);
});

async function statusOf(token: string, method: string, path: string, body?: object): Promise<number> {
  const headers = {
    'x-auth-token': token,
    'openstack-api-version': 'placement 1.39',
    'content-type': 'application/json',
  };
  return (await fetch(berth.url + path, { method, headers, body: JSON.stringify(body) })).status;
}

/** Of a read, a write, the usages of `project` and of another, and a reshape, whose empty body is 400 if allowed. */
async function statusesOf(token: string): Promise<number[]> {
  return [
    await statusOf(token, 'GET', '/resource_providers'),
    await statusOf(token, 'POST', '/resource_providers', { name: randomUUID() }),
    await statusOf(token, 'GET', `/usages?project_id=${project}`),
    await statusOf(token, 'GET', '/usages?project_id=another'),
    await statusOf(token, 'POST', '/reshaper', {}),
  ];
}

const ADMIN = [200, 200, 200, 200, 403];
const READER = [403, 403, 200, 403, 403];
const FORBIDDEN = [403, 403, 403, 403, 403];
const UNAUTHORIZED = [401, 401, 401, 401, 401];

async function newUser(role: string, id = project) {
  const name = randomUUID();
  const user = await keystone.addUser(name, role, `projects/${id}`);
  return { name, user, token: await keystone.logIn(name, { project: { id } }) };
}

it.each([
  ['admin', ADMIN],
  ['service', [200, 200, 200, 200, 400]],
  ['member', READER],
  ['reader', READER],
])("a project's %s has the rights of Placement's default policy", async (role, statuses) => {
  expect(await statusesOf((await newUser(role)).token)).toEqual(statuses);
});

it('the reader of another project may read nothing of this one', async () => {
  const { token } = await newUser('reader', await keystone.create('project', { name: 'other' }));
  expect(await statusesOf(token)).toEqual(FORBIDDEN);
});

it.each([
  ['no', 'system', 'unscoped'],
  ['system', 'system', { system: { all: true } }],
  ['domain', 'domains/default', { domain: { id: 'default' } }],
] as const)("an admin's token with %s scope is valid, and allows nothing", async (_, target, scope) => {
  const name = randomUUID();
  await keystone.addUser(name, 'admin', target);
  expect(await statusesOf(await keystone.logIn(name, scope))).toEqual(FORBIDDEN);
});

it.each([
  ['all roles of its user', {}, ADMIN],
  ['only the roles that it names', { roles: [{ name: 'reader' }] }, READER],
  [
    'no rights if it has access rules',
    { access_rules: [{ service: 'placement', method: 'GET', path: '/resource_providers' }] },
    FORBIDDEN,
  ],
])('an application credential has %s', async (name, fields, statuses) => {
  const { user, token } = await newUser('admin');
  expect(await statusesOf(await keystone.logInAsApplication(user, token, { name, ...fields }))).toEqual(statuses);
});

it('a token is refused if it is revoked or made up, or if its user or project is disabled', async () => {
  const closed = await keystone.create('project', { name: 'closed' });
  const [revoked, disabled, ofClosed] = [
    await newUser('admin'),
    await newUser('admin'),
    await newUser('admin', closed),
  ];
  await keystone.revoke(revoked.token);
  await keystone.disable('user', disabled.user);
  await keystone.disable('project', closed);
  for (const token of [revoked.token, disabled.token, ofClosed.token, 'admin', 'é', 'x'.repeat(8000)]) {
    expect(await statusesOf(token), token).toEqual(UNAUTHORIZED);
  }
  expect(berth.log.join()).not.toContain(revoked.token);
});

it('a wrong path in the URL of Keystone gives 503, not 401, and the log says so', async () => {
  const misled = await serveBerth({ flags: ['--keystone-url', keystone.url.replace('/v3', '/identity')] });
  onTestFinished(() => misled.stop());
  const headers = { 'x-auth-token': (await newUser('admin')).token };
  expect((await fetch(`${misled.url}/resource_providers`, { headers })).status).toBe(503);
  await expect.poll(() => misled.log.join()).toContain('it answered 404');
});

it('the openstack command logs in with a password, and finds Berth in the catalog', async () => {
  const { name, token } = await newUser('admin');
  expect(await statusOf(token, 'POST', '/resource_providers', { name: 'compute-1' })).toBe(200);
  const env = {
    OS_AUTH_URL: keystone.url,
    OS_USERNAME: name,
    OS_USER_DOMAIN_ID: 'default',
    OS_PASSWORD: PASSWORD,
    OS_PROJECT_ID: project,
  };
  const openstack = join(dirname(await placementTestsPython()), 'openstack');
  const { stdout } = await execa({ env, extendEnv: false })`${openstack} resource provider list -f json`;
  expect(JSON.parse(stdout)).toContainEqual(expect.objectContaining({ name: 'compute-1', generation: 0 }));
});
