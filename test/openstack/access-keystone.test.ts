import type { ServerResponse } from 'node:http';
import { pino } from 'pino';
import { expect, it } from 'vitest';
import { Keystone } from '../../packages/openstack/src/access/keystone.ts';
import { startMockKeystone } from './mock-keystone.fixture.ts';

async function start(path = '') {
  const mock = await startMockKeystone();
  const [time, log] = [{ seconds: 0 }, [] as string[]];
  const keystone = new Keystone(
    { url: mock.url + path },
    { clock: { now: () => time.seconds * 1000 }, logger: pino({}, { write: (line) => log.push(line) }) },
  );
  const statusOf = (token: string): Promise<number> =>
    keystone.userOf(token).then(
      () => 200,
      (error) => error.status ?? error.statusCode,
    );
  return { mock, time, log, keystone, statusOf };
}

it.each(['', '/', '/v3', '/v3/'])("finds Keystone's API from a URL that ends in '%s'", async (path) => {
  const { mock, keystone } = await start(path);
  expect(await keystone.userOf(mock.issue(['admin']))).toEqual({ name: 'nova', project: 'own', roles: ['admin'] });
});

it('asks once for a token in five minutes, and then notices that it is revoked', async () => {
  const { mock, time, statusOf } = await start();
  const token = mock.issue(['admin']);
  expect(await Promise.all([statusOf(token), statusOf(token)])).toEqual([200, 200]);
  mock.documents.clear();
  time.seconds = 299;
  expect(await statusOf(token)).toBe(200);
  expect(mock.asked).toEqual([token]);
  time.seconds = 300;
  expect(await statusOf(token)).toBe(401);
});

it('refuses a token from the moment that it expires, even if Keystone still accepts it', async () => {
  const { mock, time, statusOf } = await start();
  const token = mock.issue(['admin'], { expires_at: '1970-01-01T00:01:00.000000Z' });
  time.seconds = 59;
  expect(await statusOf(token)).toBe(200);
  time.seconds = 60;
  expect(await statusOf(token)).toBe(401);
});

it('refuses an application credential only if it has access rules', async () => {
  const { mock, statusOf } = await start();
  expect(await statusOf(mock.issue(['admin'], { application_credential: { restricted: true } }))).toBe(200);
  expect(await statusOf(mock.issue(['admin'], { application_credential: { access_rules: [{}] } }))).toBe(403);
});

it("refuses a token that Keystone says it can't find, as it does when the project is disabled", async () => {
  const { mock, statusOf } = await start();
  mock.intercept = (response) => response.writeHead(404).end('{"error":{"code":404,"title":"Not Found"}}');
  expect(await statusOf(mock.issue(['admin']))).toBe(401);
});

it("refuses what can't be a token without asking", async () => {
  const { mock, statusOf } = await start();
  expect(await Promise.all(['a b', 'a\nb', 'é', 'x'.repeat(8001)].map(statusOf))).toEqual([401, 401, 401, 401]);
  expect(mock.asked).toEqual([]);
});

it.each<[string, (response: ServerResponse, token: string) => void]>([
  ['fails', (response, token) => response.writeHead(500).end(token)],
  ['is not at that path', (response) => response.writeHead(404).end()],
  ['lets no token validate itself', (response) => response.writeHead(403).end()],
  ['drops the connection', (response) => response.destroy()],
  ['answers with a page', (response, token) => response.end(`<html>${token}`)],
  ['leaves out the expiry', (response) => response.end('{"token":{"user":{"id":"id"}}}')],
])('answers 503 while Keystone %s, logs that once without the token, and recovers', async (_, misbehave) => {
  const { mock, log, keystone, statusOf } = await start();
  const token = mock.issue(['admin']);
  mock.intercept = (response) => misbehave(response, token);
  expect(await statusOf(token)).toBe(503);
  await expect(keystone.userOf(token)).rejects.toThrow(/^Keystone can't validate the token now; Berth's log says why$/);
  expect(log).toEqual([expect.stringContaining("Keystone can't validate tokens")]);
  expect(log[0]).not.toContain(token);
  mock.intercept = undefined;
  expect(await statusOf(token)).toBe(200);
});

it('trusts a known token during an outage only for the rest of its five minutes', async () => {
  const { mock, time, statusOf } = await start();
  const token = mock.issue(['admin']);
  await statusOf(token);
  mock.intercept = (response) => response.writeHead(502).end();
  expect(await statusOf(token)).toBe(200);
  time.seconds = 300;
  expect(await statusOf(token)).toBe(503);
});

it('does not follow a redirect, which would show the token to another server', async () => {
  const [{ mock, statusOf }, other] = [await start(), await startMockKeystone()];
  mock.intercept = (response) => response.writeHead(307, { location: `${other.url}/v3/auth/tokens?nocatalog` }).end();
  expect(await statusOf(other.issue(['admin']))).toBe(503);
  expect(other.asked).toEqual([]);
});

it('lets 256 unknown tokens wait for Keystone, and still checks a known one again', async () => {
  const { mock, time, statusOf } = await start();
  const token = mock.issue(['service']);
  await statusOf(token);
  time.seconds = 300;
  const statuses = [...Array.from({ length: 257 }, (_, index) => `made-up-${index}`), token].map(statusOf);
  expect(await Promise.all(statuses)).toEqual([...Array(256).fill(401), 503, 200]);
});
