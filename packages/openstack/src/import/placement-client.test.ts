import type { ServerResponse } from 'node:http';
import { expect, it } from 'vitest';
import { importPlacement } from './import-placement.ts';
import { MockPlacement, TOKEN } from './mock-placement.fixture.ts';
import { PlacementError } from './placement-client.ts';

async function failureOf(work: Promise<unknown>): Promise<string> {
  const error = await work.catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(PlacementError);
  return (error as PlacementError).message;
}

it.each([
  ['wrong-secret', '401: the token is wrong or has expired'],
  ['two\nsecret lines', 'characters that no token has'],
  ['', 'the token is empty'],
])('says what is wrong with the token %j without showing it', async (token, expected) => {
  const message = await failureOf(importPlacement({ url: await new MockPlacement().listen(), token }));
  expect(message).toContain(expected);
  expect(message).not.toContain('secret');
});

it.each(['placement:8778', 'not a url', 'http://admin:secret@127.0.0.1/'])('refuses the URL %s', async (url) => {
  expect(await failureOf(importPlacement({ url, token: TOKEN }))).toMatch(/^Placement's URL must be/);
});

it.each([
  ['/', 404, '', 'is not a Placement service'],
  ['/', 200, '<html>', 'is not a Placement service'],
  ['/', 300, '{"versions": {"values": []}}', 'is not a Placement service'],
  ['/resource_providers', 403, '', 'the token lacks the role'],
  ['/resource_providers', 200, '{"resource_providers": [{"uuid": "../x"}]}', 'uuid: must be a UUID'],
])('gives up at once when %s answers %d %s', async (failing, status, body, message) => {
  const placement = new MockPlacement();
  placement.intercept = (path, response) => path === failing && response.writeHead(status).end(body);
  expect(await failureOf(placement.import())).toContain(message);
  expect(placement.paths.filter((path) => path === failing)).toHaveLength(1);
});

it('names the microversion that it needs', async () => {
  const placement = new MockPlacement();
  placement.maxVersion = '1.4';
  expect(await failureOf(placement.import())).toContain('up to 1.4; Berth needs 1.28');
});

it("does not send the token to a redirect's target", async () => {
  const [placement, elsewhere] = [new MockPlacement(), new MockPlacement()];
  const location = await elsewhere.listen();
  placement.intercept = (_path, response) => response.writeHead(307, { location }).end();
  expect(await failureOf(placement.import())).toContain('redirects are not followed');
  expect(elsewhere.paths).toEqual([]);
});

it('retries after a 503, a dropped connection and a timeout', async () => {
  const placement = new MockPlacement([{ uuid: 'a' }]);
  const failures = [
    (response: ServerResponse) => response.writeHead(503).end(),
    (response: ServerResponse) => response.destroy(),
    () => 'no answer',
  ];
  placement.intercept = (_path, response) => failures.shift()?.(response);
  const { messages } = await importPlacement({
    url: `${await placement.listen()}/`,
    token: TOKEN,
    timeoutMs: 1000,
  });
  expect(messages).toMatchObject([{ providers: [{ provider: 'rp-a' }] }]);
});

it('fails as a whole when one provider stays unreadable for five attempts', async () => {
  const placement = new MockPlacement([{ uuid: 'a' }, { uuid: 'b' }]);
  const broken = '/resource_providers/b/traits';
  placement.intercept = (path, response) => path === broken && response.writeHead(500).end();
  expect(await failureOf(placement.import())).toContain(`${broken} answered 500`);
  expect(placement.paths.filter((path) => path === broken)).toHaveLength(5);
});

it('reads eight providers at a time', async () => {
  const placement = new MockPlacement(Array.from({ length: 24 }, (_, index) => ({ uuid: `a${index}` })));
  const held: ServerResponse[] = [];
  let open = 0;
  let peak = 0;
  placement.intercept = (path, response) => {
    if (path.endsWith('/allocations')) open--;
    if (!path.endsWith('/inventories')) return false;
    peak = Math.max(peak, ++open);
    if (held.push(response) === 8) for (const waiting of held.splice(0)) waiting.end('{"inventories": {}}');
    return true;
  };
  expect((await placement.import()).messages).toMatchObject([{ providers: { length: 24 } }]);
  expect(peak).toBe(8);
});
