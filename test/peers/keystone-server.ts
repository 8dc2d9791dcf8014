import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startUntilReady } from '../../deploy/local/child-process.ts';
import { keystonePython } from './python-environments.ts';

/** Of every user. */
export const PASSWORD = 'password-for-tests';
const READY_PREFIX = 'serving ';
const DOMAIN = { id: 'default' };

export type RunningKeystone = Awaited<ReturnType<typeof serveKeystone>>;

/** Starts a real Keystone with its default policy and roles, on SQLite and with Fernet tokens. */
export async function serveKeystone() {
  const python = await keystonePython();
  const directory = await mkdtemp(join(tmpdir(), 'berth-keystone-'));
  const remove = (): Promise<void> => rm(directory, { recursive: true });
  const server = await startUntilReady({
    name: 'Keystone',
    command: [python, '-B', join(import.meta.dirname, 'suites', 'serve_keystone.py'), directory, PASSWORD],
    isReadyLine: (line) => line.startsWith(READY_PREFIX),
  }).catch((error) => remove().then(() => Promise.reject(error)));
  const url = (server.lines.find((line) => line.startsWith(READY_PREFIX)) as string).slice(READY_PREFIX.length);

  async function call(method: string, path: string, headers: Record<string, string>, body?: object) {
    const response = await fetch(url + path, {
      method,
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`);
    return { headers: response.headers, body: JSON.parse(text || 'null') };
  }

  async function issueToken(method: string, proof: object, scope?: object | 'unscoped'): Promise<string> {
    const auth = { identity: { methods: [method], [method]: proof }, scope };
    return (await call('POST', '/auth/tokens', {}, { auth })).headers.get('x-subject-token') as string;
  }

  const logIn = (name: string, scope: object | 'unscoped'): Promise<string> =>
    issueToken('password', { user: { name, domain: DOMAIN, password: PASSWORD } }, scope);
  const adminToken = await logIn('admin', { project: { name: 'admin', domain: DOMAIN } });
  const asAdmin = { 'x-auth-token': adminToken };

  /** Returns the id of the new project, user, service or endpoint. */
  async function create(kind: string, fields: object): Promise<string> {
    return (await call('POST', `/${kind}s`, asAdmin, { [kind]: fields })).body[kind].id;
  }

  /** `target` is `projects/ID`, `domains/ID` or `system`. Returns the user's id. */
  async function addUser(name: string, role: string, target: string): Promise<string> {
    const user = await create('user', { name, password: PASSWORD, domain_id: DOMAIN.id });
    const { roles } = (await call('GET', `/roles?name=${role}`, asAdmin)).body;
    await call('PUT', `/${target}/users/${user}/roles/${roles[0].id}`, asAdmin);
    return user;
  }

  /** Makes an application credential of the user whose token this is, and logs in with it. */
  async function logInAsApplication(user: string, token: string, fields: object): Promise<string> {
    const [path, headers] = [`/users/${user}/application_credentials`, { 'x-auth-token': token }];
    const { body } = await call('POST', path, headers, { application_credential: fields });
    const { id, secret } = body.application_credential;
    return issueToken('application_credential', { id, secret });
  }

  return {
    url,
    create,
    addUser,
    logIn,
    logInAsApplication,
    revoke: (token: string) => call('DELETE', '/auth/tokens', { ...asAdmin, 'x-subject-token': token }),
    disable: (kind: 'user' | 'project', id: string) =>
      call('PATCH', `/${kind}s/${id}`, asAdmin, { [kind]: { enabled: false } }),
    stop: () => server.stop().then(remove),
  };
}
