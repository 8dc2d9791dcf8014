// `berth agent` and `berth up --agent` as a user runs them, on an embedded cell.
import { existsSync } from 'node:fs';
import { chmod, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { expect, it, onTestFinished } from 'vitest';
import { temporaryFolder } from '../../services/agent/src/system/system.fixture.ts';
import { berth, emptyCell, launch, up } from '../cli/berth.fixture.ts';
import { jobsUnder, ProcessHost } from '../harness/process-host.ts';
import { WAIT_OPTIONS } from '../harness/running-cell.ts';
import { describeOnLinux } from './servers.ts';

const boot = (workload: string, script: string, fields: object = {}) => ({
  type: 'boot',
  workload,
  resources: { VCPU: 1 },
  wait: true,
  spec: { command: ['sh', '-c', script] },
  ...fields,
});

async function cellWithHosts(count: number, ...flags: string[]) {
  const [cell, folder] = await Promise.all([emptyCell(), temporaryFolder()]);
  await mkdir(`${folder}/shared`).then(() => chmod(`${folder}/shared`, 0o777));
  const hosts = Array.from(
    { length: count },
    (_, index) => new ProcessHost(`h${index + 1}`, folder, cell.url, ...flags),
  );
  onTestFinished(async () => void (await Promise.all(hosts.map((host) => host.powerOff(false)))));
  await Promise.all(hosts.map(async (host) => (await host.startAgent()).ready));
  const jobs = () => jobsUnder(folder);
  const until = (read: () => unknown) => expect.poll(read, WAIT_OPTIONS);
  const history = async () => (await cell.run('history')).stdout;
  /** A script that keeps running, and notes when another copy of its instance is running already. */
  const exclusive = `exec 9>${folder}/shared/$BERTH_WORKLOAD.$BERTH_INSTANCE; flock -n 9 || touch ${folder}/shared/twice; sleep 600`;
  const ranTwice = () => existsSync(`${folder}/shared/twice`);
  return { ...cell, folder, hosts: hosts as [ProcessHost, ProcessHost], jobs, until, history, exclusive, ranTwice };
}

describeOnLinux('berth agent --driver process', () => {
  it('runs a command in the first minute, with berth up --agent', async () => {
    const folder = await temporaryFolder();
    const cell = await up({ BERTH_DATA_DIR: folder }, '--agent', 'process');
    await cell.lineWith('"name":"agent","providers":1');
    const env = { BERTH_URL: cell.url };

    expect(await berth(['boot', 'hello', '--', 'echo', 'hello, world'], { env })).toMatchObject({ exitCode: 0 });

    await expect.poll(() => cell.get('/v1/workloads'), WAIT_OPTIONS).toMatchObject({ items: [] });
    const [log] = await readdir(`${folder}/agent/logs`);
    expect(await readFile(`${folder}/agent/logs/${log}`, 'utf8')).toBe('hello, world\n');
    expect(await (await fetch(`${cell.url}/metrics`)).text()).toContain('berth_agent_instances{state="running"} 0');
  });

  it('picks up its jobs after it is killed, with the exit code of one that ended meanwhile', async () => {
    const { post, folder, hosts, jobs, until, history, run } = await cellWithHosts(1);
    const waits = `until [ -e ${folder}/shared/go ]; do sleep 0.05; done; echo "bad input"; exit 4`;
    await post([boot('stays', 'exec sleep 600'), boot('ends', waits)]);
    await until(jobs).toHaveLength(2);
    const stays = jobs().filter(({ workload }) => workload === 'stays');

    await hosts[0].stopAgent();
    await writeFile(`${folder}/shared/go`, '');
    await until(jobs).toEqual(stays);
    await hosts[0].startAgent();
    await until(history).toContain('with exit code 4: "bad input"');

    await post({ ...boot('missing', ''), spec: { command: ['no-such-program'] } });
    await until(async () => (await run('workloads missing')).stdout).toContain('there is no program');
    expect(await history()).toContain('there is no program');
    expect([await hosts[0].stopAgent('SIGTERM'), jobs()]).toEqual([0, stays]);
    const stopped = await berth([
      'agent',
      '--driver=process',
      '--name=h1',
      `--data-dir=${hosts[0].folder}`,
      '--stop-all',
    ]);
    expect([stopped.stdout, jobs()]).toEqual(['Stopped 1 instance.', []]);
  });

  it('drains a job without ever running it twice, and restarts a gang as a whole with its new peers', async () => {
    const { post, hosts, jobs, until, exclusive, ranTwice, folder } = await cellWithHosts(2, '--stop-seconds=0.5');
    const slowToStop = `trap "" TERM; ${exclusive}`;
    const rank = `echo "$BERTH_RANK of $BERTH_RANKS: $BERTH_PEERS" >>${folder}/shared/ranks; exec sleep 600`;
    const ranks = async () => (await readFile(`${folder}/shared/ranks`, 'utf8')).trim().split('\n').sort();
    await post({ type: 'provider.set', provider: 'h2', status: 'disabled' });
    await post([boot('web', slowToStop), boot('mpi', rank, { count: 2, gang: true })]);
    await until(ranks).toEqual(['0 of 2: h1,h1', '1 of 2: h1,h1']);

    await post({ type: 'provider.set', provider: 'h2', status: 'enabled' });
    await post({ type: 'provider.set', provider: 'h1', status: 'draining' });

    await until(() => jobs().map(({ host }) => host)).toEqual(['h2', 'h2', 'h2']);
    await until(ranks).toEqual(['0 of 2: h1,h1', '0 of 2: h2,h2', '1 of 2: h1,h1', '1 of 2: h2,h2']);
    await until(() => readdir(`${hosts[0].folder}/agent/jobs`)).toEqual([]);
    expect(ranTwice()).toBe(false);
  });

  it('has its watchdog stop the jobs of a killed agent, in a cell that evacuates', async () => {
    const { post, get, hosts, jobs, until, exclusive } = await cellWithHosts(1, '--heartbeat-seconds=1');
    await post([{ type: 'policy.set', policy: { evacuateAfterSeconds: 2 } }, boot('web', exclusive)]);
    await until(jobs).toHaveLength(1);

    await hosts[0].stopAgent();

    await until(jobs).toEqual([]);
    await until(() => get('/v1/providers/h1')).toMatchObject({ evacuated: true });
    await hosts[0].startAgent();
    await until(jobs).toMatchObject([{ workload: 'web', claim: expect.not.stringMatching(/^c1$/) }]);
  });

  it('stops nothing when its cell is lost and replaced by an empty one', async () => {
    const { post, url, stop, hosts, jobs, until } = await cellWithHosts(1, '--heartbeat-seconds=0.2');
    await post(boot('web', 'exec sleep 600'));
    await until(jobs).toHaveLength(1);
    const before = jobs();

    await stop('SIGKILL');
    const next = await emptyCell({ BERTH_PORT: new URL(url).port });

    await until(() => hosts[0].agent?.lines.join()).toContain('leaving an instance alone');
    await next.post(boot('other', 'exec sleep 600'));
    await until(() => next.get('/v1/workloads/other')).toMatchObject({
      instances: [{ claim: 'c1', state: 'running' }],
    });
    expect(jobs()).toEqual(expect.arrayContaining(before));
  });

  it('refuses to start without a driver, beside another agent, or with flags that do not fit', async () => {
    const { hosts, url } = await cellWithHosts(1);
    const agent = (...flags: string[]) => berth(['agent', `--url=${url}`, `--data-dir=${hosts[0].folder}`, ...flags]);
    const failures = await Promise.all([
      agent(),
      agent('--driver=process'),
      agent('--driver=process', '--adopt'),
      agent('--driver=process', '--token=a-secret-of-some-length'),
    ]);
    expect(failures.map(({ exitCode, stderr }) => [exitCode, stderr])).toEqual([
      [2, expect.stringContaining("'--driver <libvirt|process|hooks>' not specified")],
      [1, expect.stringMatching(/^another agent uses \S+; stop it, or give each its own --data-dir$/)],
      [1, 'only the libvirt driver can adopt'],
      [1, expect.stringContaining('set BERTH_TOKEN instead')],
    ]);
  });
});

describeOnLinux('berth agent --driver hooks', () => {
  it('deploys and cleans the bare-metal nodes of a provider file, with a token for just those', async () => {
    const folder = await temporaryFolder();
    const tokens = { operator: 'an-operator-token-1', agent: 'the-agents-token-01' };
    const note = 'cd "$(dirname "$0")"; echo "$(basename "$0") $BERTH_TOKEN$(cat)" >>calls';
    const files = {
      tokens: JSON.stringify([
        { token: tokens.operator, role: 'operator' },
        { token: tokens.agent, role: 'agent', providers: ['bm1', 'bm2'] },
      ]),
      nodes: JSON.stringify(['bm1', 'bm2'].map((provider) => ({ provider, baremetal: 'gold', needsCleaning: true }))),
      start: `#!/bin/sh\n${note}`,
      stop: `#!/bin/sh\n${note}`,
      clean: `#!/bin/sh\n${note}`,
      list: `#!/bin/sh\nsed -n 's/^start .*\\("uid":"[^"]*"\\).*/{\\1}/p' "$(dirname "$0")/calls"`,
    };
    for (const [name, text] of Object.entries(files)) await writeFile(`${folder}/${name}`, text, { mode: 0o700 });
    const { url } = await up({ BERTH_DATA_DIR: `${folder}/cell`, BERTH_TOKENS_FILE: `${folder}/tokens` });
    const variables = {
      BERTH_URL: url,
      BERTH_TOKEN: tokens.agent,
      BERTH_DATA_DIR: folder,
      BERTH_MACHINE_ID: 'conductor',
    };
    await launch(['agent', '--driver=hooks', `--hooks=${folder}`, `--providers=${folder}/nodes`], variables).ready;
    const run = (line: string) => berth(line.split(' '), { env: { BERTH_URL: url, BERTH_TOKEN: tokens.operator } });
    const calls = async () => (await readFile(`${folder}/calls`, 'utf8')).match(/^\w+ .|"host":"\w+"/gm)?.join(' ');

    await run('boot db --resource CUSTOM_GOLD=1 --only bm2');
    await expect.poll(calls, WAIT_OPTIONS).toBe('start { "host":"bm2"');
    await run('release db');

    await expect.poll(calls, WAIT_OPTIONS).toBe('start { "host":"bm2" stop { "host":"bm2" clean { "host":"bm2"');
    await expect
      .poll(async () => (await run('providers bm2 --json')).stdout, WAIT_OPTIONS)
      .toMatch(/^(?!.*"cleaning").*bm2/s);
  });
});
