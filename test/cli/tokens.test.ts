import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseLogLine } from '../../deploy/local/service-process.ts';
import { BOOT, berth, folderWith, HOST, jsonLines, launch, up } from './berth.fixture.ts';

const SECRET = 'a-secret-for-these-tests';

test('send and the reporter use BERTH_TOKEN, and /metrics on a probe port needs a token too', async () => {
  const [agent, read] = [`${SECRET}-agent`, `${SECRET}-read`];
  const folder = await folderWith({
    tokens: jsonLines({ token: agent, role: 'agent', providers: ['h1'] }, { token: read, role: 'read' }),
    providers: jsonLines(HOST),
  });
  const BERTH_TOKENS_FILE = join(folder, 'tokens');
  const { url } = await up({ BERTH_DATA_DIR: folder, BERTH_TOKENS_FILE });
  const send = (BERTH_TOKEN: string, message: object) =>
    berth(['send', '--url', url, '-'], { env: { BERTH_TOKEN }, input: jsonLines(message) });
  expect(await Promise.all([send(agent, HOST), send(agent, BOOT), send('', HOST)])).toMatchObject([
    { exitCode: 0 },
    { exitCode: 1, stderr: expect.stringContaining('403: message 1: the agent role may not send requests') },
    { exitCode: 1, stderr: expect.stringContaining('401: a token is needed') },
  ]);

  const variables = { BERTH_TOKENS_FILE, BERTH_TOKEN: agent, BERTH_URL: url, BERTH_PORT: '0' };
  const reporter = launch(['compute-reporter', '--providers', join(folder, 'providers')], variables);
  await reporter.ready;
  const { port } = parseLogLine(await reporter.lineWith('serving')).address as { port: number };
  const probe = async (path: string, token: string): Promise<number> =>
    (await fetch(`http://127.0.0.1:${port}${path}`, { headers: { authorization: `Bearer ${token}` } })).status;
  const probes = [probe('/readyz', ''), probe('/metrics', ''), probe('/metrics', agent), probe('/metrics', read)];
  expect(await Promise.all(probes)).toEqual([200, 401, 403, 200]);
});
