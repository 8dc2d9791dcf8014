import { join } from 'node:path';
import { execaNode } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { BOOT, folderWith, HOST, up } from './berth.fixture.ts';

const POLL_OPTIONS = { timeout: 50_000 };
const running = (script: string) => ({ command: [process.execPath, '-e', script] });

/** A program that ignores SIGTERM, and exits on SIGUSR2. */
const IGNORES_SIGTERM = `
  process.on('SIGTERM', () => console.log('low was told to stop'));
  process.on('SIGUSR2', () => process.exit());
  setInterval(() => {}, 1000);
  console.log('low has the pid', process.pid, 'and the token', process.env.BERTH_TOKEN);`;

async function startAgent() {
  const { url, get, post } = await up({ BERTH_DATA_DIR: await folderWith() });
  const env = { BERTH_URL: url, BERTH_TOKEN: 'secret' };
  const agent = execaNode('examples/agent.js', ['h1'], { env, reject: false, forceKillAfterDelay: false });
  onTestFinished(async () => {
    agent.kill();
    await agent;
  });
  let output = '';
  agent.stdout.on('data', (chunk) => {
    output += chunk;
  });
  const waitForOutput = (pattern: RegExp, times = 1) =>
    vi.waitUntil(() => [...output.matchAll(pattern)][times - 1], POLL_OPTIONS);
  const events = () => output.match(/^\w+\/0 .*/gm);
  return { agent, get, post, waitForOutput, events };
}

test('the sample agent stops an evicted instance before it starts its replacement, and reports how instances end', async () => {
  const { agent, get, post, waitForOutput, events } = await startAgent();
  const pidOfLow = async (times: number) =>
    Number((await waitForOutput(/low has the pid (\d+) and the token undefined/g, times))[1]);

  await post([HOST, { ...BOOT, workload: 'low', spec: running(IGNORES_SIGTERM) }]);
  const first = await pidOfLow(1);
  await expect.poll(() => get('/v1/workloads/low'), POLL_OPTIONS).toMatchObject({ instances: [{ state: 'running' }] });

  const high = await post({ ...BOOT, workload: 'high', priority: 9, spec: running('') });
  expect(high.evicts).toMatchObject([{ workload: 'low' }]);
  await waitForOutput(/low was told to stop/g);
  process.kill(first, 'SIGUSR2');
  const second = await pidOfLow(2);
  await waitForOutput(/low\/0 started/g, 2);
  expect(events()).toEqual(['low/0 started', 'low/0 stopped', 'high/0 started', 'high/0 finished', 'low/0 started']);

  await post({ ...BOOT, workload: 'bad', resources: { VCPU: 1 }, spec: { command: ['/no/such/program'] } });
  await expect.poll(() => get('/v1/workloads/bad'), POLL_OPTIONS).toMatchObject({ status: 'waiting' });

  agent.kill();
  await waitForOutput(/low was told to stop/g, 2);
  process.kill(second, 'SIGUSR2');
  expect((await agent).exitCode).toBe(0);
});

test('the sample agent hands an instance over to another device of its host', async () => {
  const { get, post, waitForOutput, events } = await startAgent();
  const children = ['h1/a', 'h1/b'].map((provider) => ({ provider, inventory: { GPU: 1 } }));
  const spec = running('setInterval(() => {}, 1000)');
  await post([
    { ...HOST, children },
    { ...BOOT, workload: 'train', resources: { GPU: 1 }, spec },
  ]);
  await waitForOutput(/started/g);
  await post({ type: 'provider.set', provider: 'h1/a', status: 'draining' });
  await waitForOutput(/stopped/g);
  expect(events()).toEqual(['train/0 started', 'train/0 started', 'train/0 stopped']);
  expect(await get('/v1/workloads/train')).toMatchObject({
    instances: [{ claim: 'c2', state: 'running', allocations: { 'h1/b': { GPU: 1 } } }],
  });
});

test('the sample agent treats an empty variable as unset, and says in one line that it needs a token', async () => {
  const folder = await folderWith({
    tokens: JSON.stringify([{ token: 'a-token-for-reading', role: 'read' }]),
  });
  const { url } = await up({ BERTH_DATA_DIR: folder, BERTH_TOKENS_FILE: join(folder, 'tokens') });
  const env = { BERTH_URL: url, BERTH_TOKEN: '' };
  expect(await execaNode('examples/agent.js', ['h1'], { env, reject: false })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/^\S+ answered 401: a token is needed.*$/),
  });
});
