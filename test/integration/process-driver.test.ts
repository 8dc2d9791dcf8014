import { mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { expect, it, onTestFinished } from 'vitest';
import {
  assigned,
  type DriverRig,
  driverContext,
  itIsADriver,
  POLL,
} from '../../services/agent/src/driver/driver-suite.fixture.ts';
import { variablesOf } from '../../services/agent/src/process/environment.ts';
import { ProcessDriver } from '../../services/agent/src/process/process-driver.ts';
import { lookUpUser } from '../../services/agent/src/process/supervisor.ts';
import { processesWith, temporaryFolder } from '../../services/agent/src/system/system.fixture.ts';
import { describeOnLinux, describeWithCgroups, parentCgroup } from './servers.ts';

const script = (text: string, ...words: string[]) => ({ command: ['sh', '-c', text, 'sh', ...words] });

async function run(spec: unknown, amounts: Record<string, number> = { VCPU: 1 }, hasCgroups = true) {
  const [folder, user] = [await temporaryFolder(), await lookUpUser(undefined)];
  const driver = new ProcessDriver({ folder, user, parentCgroup: hasCgroups ? parentCgroup : undefined });
  const [context, instance] = [driverContext(), assigned(spec, { allocations: { h1: amounts } })];
  const stop = (graceMs = 0) =>
    driver.stop(instance.label, { graceMs, keepData: false }, { ...context, signal: new AbortController().signal });
  onTestFinished(() => stop());
  await driver.start(instance, context);
  const logs = async () => (await readdir(`${folder}/logs`)).map((name) => `${folder}/logs/${name}`);
  const output = async () => (await Promise.all((await logs()).map((file) => readFile(file, 'utf8')))).join('');
  const listed = async () => (await driver.list())[0];
  const update = (allocations: object) =>
    driver.update(instance.label, { ...instance, label: { ...instance.label, allocations } });
  const work = `${folder}/jobs/${instance.label.uid}/work`;
  return { user, stop, logs, output, listed, update, work };
}

async function rigWith(parent: typeof parentCgroup): Promise<DriverRig> {
  const [folder, user] = [await temporaryFolder(), await lookUpUser(undefined)];
  return {
    newDriver: async () => new ProcessDriver({ folder, user, parentCgroup: parent }),
    specs: {
      runs: { command: ['sleep', '600'] },
      ends: { command: ['true'] },
      broken: { command: ['no-such-program'] },
      why: /there is no program "no-such-program"/,
    },
    runsOf: async ({ uid }) => processesWith(`HOME=${folder}/jobs/${uid}/work`).map(String),
    async cutPower({ uid }) {
      const { supervisor } = JSON.parse(await readFile(`${folder}/jobs/${uid}/job.json`, 'utf8'));
      process.kill(-supervisor.pid, 'SIGKILL');
    },
  };
}

describeOnLinux('the process driver', () => {
  itIsADriver(() => rigWith(undefined));

  it("gives a job its words and variables as they are, and none of the agent's", async () => {
    const words = ['', 'a b', '$(touch x) `id` ; "\'\\', `\${WORD_0} #`, '-n\nnext'];
    const env = { GREETING: '$HOME "x"', CUDA_VISIBLE_DEVICES: '0', LD_PRELOAD: '' };
    const { output, user } = await run({ ...script('printf "[%s]" "$@"; echo; id -u; env; echo done', ...words), env });
    await expect.poll(output, POLL).toContain('done');
    const text = await output();
    expect(text).toContain(`${words.map((word) => `[${word}]`).join('')}\n${user?.uid ?? process.getuid?.()}\n`);
    expect(text.split('\n')).toEqual(
      expect.arrayContaining(['GREETING=$HOME "x"', 'CUDA_VISIBLE_DEVICES=', 'BERTH_CLAIM=c1']),
    );
    expect(text).not.toMatch(/^(VITEST|WORD_\d|STATUS|LOG)=/m);
  });

  it.each([
    [undefined, /command: /],
    [{ command: 'sleep 1' }, /command: must be a list/],
    [{ command: [] }, /must begin with a program/],
    [{ command: ['A=b'] }, /must begin with a program/],
    [{ command: ['true', 'a\0b'] }, /NUL/],
    [{ command: ['true'], env: { 'A B': '' } }, /env/],
    [{ command: ['true'], image: 'debian' }, /image/],
  ])('refuses the spec %j with the cause', async (spec, cause) => {
    await expect(run(spec)).rejects.toThrow(cause);
  });

  it('refuses to run jobs as root, or as a user who is unknown', async () => {
    await expect(lookUpUser('root')).rejects.toThrow('must be an unprivileged user');
    await expect(lookUpUser('no-such-user')).rejects.toThrow(/^--user: id: 'no-such-user': no such user/);
  });

  it("gives a failed job's exit code and last words", async () => {
    const { listed } = await run(script('seq 1000; echo "no space left" >&2; exit 7'));
    await expect
      .poll(listed, POLL)
      .toMatchObject({ state: 'finished', exitCode: 7, message: expect.stringMatching(/^\d+ .* 1000 no space left$/) });
  });

  it('keeps only the end of a long output, also after the job is removed', async () => {
    const { listed, logs, output, stop } = await run(script('head -c 20000000 /dev/zero; echo the end'));
    await expect.poll(listed, POLL).toMatchObject({ state: 'finished' });
    await expect.poll(async () => (await output()).includes('the end'), POLL).toBe(true);
    await stop();
    const sizes = await Promise.all((await logs()).map(async (file) => (await stat(file)).size));
    expect(sizes).toEqual([20_000_008 % 2 ** 22, 2 ** 22]);
  });

  it('lets a job shut down, and keeps what it says meanwhile', async () => {
    const { output, stop } = await run(script('trap "echo saved; exit" TERM; echo up; while :; do sleep 0.05; done'));
    await expect.poll(output, POLL).toBe('up\n');
    await stop(50_000);
    expect(await output()).toMatch(/saved\n$/);
  });

  it('kills a job that ignores SIGTERM, and what it left in the background', async () => {
    const { output, stop, work } = await run(script('trap "" TERM; sleep 600 & echo up; wait'), { VCPU: 1 }, false);
    await expect.poll(output, POLL).toBe('up\n');
    expect(processesWith(`HOME=${work}`)).toHaveLength(2);
    await stop(50);
    expect(processesWith(`HOME=${work}`)).toEqual([]);
  });

  it('lets a job open /dev/stderr, and finish by signalling its whole group', async () => {
    const [folder, instance] = [
      await temporaryFolder(),
      assigned(script('trap "trap - EXIT; kill 0" EXIT; trap : TERM')),
    ];
    const asAgent = new ProcessDriver({ folder, user: undefined, parentCgroup: undefined });
    await asAgent.start(instance, driverContext());
    await expect.poll(() => asAgent.list(), POLL).toMatchObject([{ state: 'finished', exitCode: 0 }]);

    const { output } = await run(script('echo one >/dev/stderr; echo two >/dev/stdout'));
    await expect.poll(output, POLL).toBe('one\ntwo\n');
  });

  it('needs a restart to give a job other GPUs', async () => {
    const { update } = await run({ command: ['sleep', '600'] });
    expect(await update({ h1: { VCPU: 1 }, 'h1/gpu-0000:3b:00.0': { GPU_MILLI: 1000 } })).toBe(false);
  });

  it("names a job's GPUs, and a gang's rank and peers", async () => {
    const root = await temporaryFolder();
    const write = async (folder: string, files: Record<string, string>) => {
      await mkdir(`${root}/${folder}`, { recursive: true });
      for (const [name, text] of Object.entries(files)) await writeFile(`${root}/${folder}/${name}`, text);
    };
    await write('proc/driver/nvidia/gpus/0000:3b:00.0', { information: 'Model: A100\nGPU UUID: \t GPU-12ab-34\n' });
    for (const address of ['0000:61:00.0', '0000:62:00.0'])
      await write(`sys/bus/pci/devices/${address}`, { vendor: '0x1002', device: '0x740f', class: '0x120000' });
    const devicesFor = async (child: string) =>
      (await variablesOf(assigned({}, { allocations: { [`h1/${child}`]: { GPU_MILLI: 500 } } }), root))
        .CUDA_VISIBLE_DEVICES;

    expect(await devicesFor('gpu-0000:3b:00.0')).toBe('GPU-12ab-34');
    expect(await devicesFor('gpu-0000:3b:00.0/mig-1-0')).toBe('MIG-GPU-12ab-34/1/0');
    expect(await devicesFor('gpu-0000:62:00.0')).toBe('1');
    await expect(devicesFor('gpu-0000:99:00.0')).rejects.toThrow('the GPU at 0000:99:00.0 is not there');
    expect(await variablesOf({ ...assigned({}, { instance: 2 }), peers: ['h3', null, 'h1'] })).toMatchObject({
      BERTH_RANK: '2',
      BERTH_RANKS: '3',
      BERTH_PEERS: 'h3,,h1',
    });
  });
});

describeWithCgroups('the process driver with cgroups', () => {
  itIsADriver(() => rigWith(parentCgroup));

  it('ends a job that takes more than its memory, and says so', async () => {
    const { listed } = await run(script('head -c 200000000 /dev/zero | tail'), { MEMORY_MB: 16 });
    await expect
      .poll(listed, POLL)
      .toMatchObject({ exitCode: 137, message: 'it needed more than its 16 MB of memory' });
  });

  it('limits its CPU, and resizes it in place unless it uses more than the new memory', async () => {
    const holds = '(head -c 30000000 /dev/zero; echo up >&2; sleep 600) | tail';
    const { output, update, work } = await run(script(holds), { VCPU: 1, MEMORY_MB: 128 });
    await expect.poll(output, POLL).toBe('up\n');
    const { cgroup } = JSON.parse(await readFile(`${work}/../job.json`, 'utf8'));
    const quota = async () =>
      Number.parseInt(
        await readFile(`${cgroup.cpu}/${cgroup.version === 2 ? 'cpu.max' : 'cpu.cfs_quota_us'}`, 'utf8'),
        10,
      );
    expect(await quota()).toBe(100_000);
    expect(await update({ h1: { VCPU: 2, MEMORY_MB: 64 } })).toBe(true);
    expect(await quota()).toBe(200_000);
    expect(await update({ h1: { VCPU: 2, MEMORY_MB: 8 } })).toBe(false);
  });

  it('stops a process that has left its session', async () => {
    const { listed, stop, work } = await run(script('setsid sleep 600 >/dev/null 2>&1 &'));
    await expect.poll(listed, POLL).toMatchObject({ state: 'finished' });
    await expect.poll(() => processesWith(`HOME=${work}`), POLL).toHaveLength(1);
    await stop();
    expect(processesWith(`HOME=${work}`)).toEqual([]);
  });
});
