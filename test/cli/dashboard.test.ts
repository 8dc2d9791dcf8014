import { expect, test } from 'vitest';
import { folderWith, up } from './berth.fixture.ts';

test("the gateway serves the dashboard's files under a strict content security policy, and no other files", async () => {
  const { url } = await up({ BERTH_DATA_DIR: await folderWith() });
  const page = await fetch(url);
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
  const files = [...(await page.text()).matchAll(/(?:href|src)="(.*?)"/g)].map(([, path]) => path);
  const statusOf = async (path: unknown) => (await fetch(`${url}/${path}`)).status;
  expect(await Promise.all(files.map(statusOf))).toEqual([200, 200, 200]);
  const others = ['berth.js', 'dashboard/absent.js', 'dashboard/..%2Fberth.js'];
  expect(await Promise.all(others.map(statusOf))).toEqual([404, 404, 404]);
  const licences = await (await fetch(`${url}/dashboard/licences.txt`)).text();
  expect(licences).toMatch(/^preact$/m);
  // One import from a file with a schema would make the script four times as large.
  expect(licences).not.toMatch(/^zod$/m);
});
