// Two real agents, each with its own libvirt daemon, driven by the CLI.
import { copyFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { POLL } from '../../services/agent/src/driver/driver-suite.fixture.ts';
import { berth, emptyCell, folderWith, launch } from '../cli/berth.fixture.ts';
import { filesIn, type TestHost, useHosts } from './libvirt/test-hosts.fixture.ts';
import { describeWithLinuxGuest, linuxGuest } from './servers.ts';

/** Reads the guest's console until it prints its counter. */
async function consoleLine(host: TestHost, uuid: string): Promise<{ count: number; rest: string }> {
  const reader = execa('cat', [await host.virsh('ttyconsole', uuid)], { reject: false, timeout: POLL.timeout });
  onTestFinished(() => void reader.kill());
  for await (const line of reader) {
    const [, count, rest = ''] = /^count=(\d+) (.*)/.exec(line.trim()) ?? [];
    if (count && reader.kill()) return { count: Number(count), rest };
  }
  throw new Error('the guest printed no counter');
}

describeWithLinuxGuest('berth agent --driver libvirt', () => {
  const { host, all } = useHosts('h1', 'h2');

  async function startCell() {
    const files = { 'host.yaml': 'numa: false', 'user-data': '#cloud-config <&>' };
    const [cell, folder] = await Promise.all([emptyCell(), folderWith(files)]);
    const wordsFor = ({ name, flags }: TestHost): [string, ...string[]] => [
      ...(['agent', ...flags, `--url=${cell.url}`, `--name=${name}`, `--machine-id=${name}`] as const),
      ...[`--data-dir=${folder}/${name}`, `--settings=${folder}/host.yaml`, '--stop-seconds=0.2'],
    ];
    const instanceOf = async (workload: string) => (await cell.get(`/v1/workloads/${workload}`)).instances?.[0];
    return { ...cell, folder, wordsFor, instanceOf };
  }

  it('boots Linux, picks it up after a kill, drains it to another host, and reports its power-off', async () => {
    const [h1, h2, { run, folder, wordsFor, instanceOf }] = [host('h1'), host('h2'), await startCell()];
    await copyFile(linuxGuest(), join(all().images, 'linux.raw'));
    const first = launch(wordsFor(h1));
    await first.ready;
    await run(`boot web --cpus 1 --memory 256M --disk 1G --image linux --cloud-init ${folder}/user-data`);
    await expect.poll(() => instanceOf('web'), POLL).toMatchObject({ state: 'running', host: 'h1' });
    const [uuid, pids] = [await h1.virsh('list', '--uuid'), await h1.pidsOf()];
    expect(await consoleLine(h1, uuid)).toMatchObject({ rest: 'sectors=2097152 user-data=#cloud-config <&>' });

    await first.stop('SIGKILL');
    const [again, second] = [h1, h2].map((each) => launch(wordsFor(each)));
    await Promise.all([again?.ready, second?.ready]);
    expect((await run('resize web --disk 0')).stdout).toContain("a disk on h1 can't shrink");
    await run('resize web --cpus 2');
    await expect.poll(() => h1.virsh('vcpucount', uuid, '--live', '--active'), POLL).toBe('2');
    expect(await h1.pidsOf()).toEqual(pids);

    const before = await consoleLine(h1, uuid);
    expect(await run('drain h1')).toMatchObject({ exitCode: 0 });
    const after = await consoleLine(h2, uuid);
    expect(after).toEqual({ count: expect.toSatisfy((count) => count > before.count), rest: before.rest });
    expect(await h2.virsh('domstate', '--reason', uuid)).toBe('running (migrated)');
    await expect.poll(() => h1.virsh('list', '--all'), POLL).toBe('');
    expect(await filesIn(h1.options.diskFolder)).toEqual([]);

    await h2.virsh('shutdown', uuid);
    await expect.poll(async () => (await run('history')).stdout, POLL).toContain('instance 0 succeeded on h2');
    await expect.poll(() => second?.lines.join(), POLL).toContain('keeping the disk of a guest that has ended');
    await expect.poll(() => h2.virsh('list', '--all'), POLL).toBe('');
  });

  it("keeps a guest's disk through a resize that needs both a move and a restart", async () => {
    const [h1, h2, { run, wordsFor, instanceOf }] = [host('h1'), host('h2'), await startCell()];
    await launch(wordsFor(h1)).ready;
    await run('boot web --cpus 1 --memory 128M --image idles');
    await expect.poll(() => instanceOf('web'), POLL).toMatchObject({ state: 'running' });
    const uuid = await h1.virsh('list', '--uuid');
    await launch(wordsFor(h2)).ready;
    await run('providers disable h1');

    await run('resize web --memory 200M');

    await expect.poll(() => h2.virsh('dominfo', uuid).catch(String), POLL).toMatch(/running.*204800 KiB/s);
    expect(await instanceOf('web')).toMatchObject({ host: 'h2', claim: 'c2' });
    expect(await filesIn(h2.options.diskFolder)).toEqual([`${uuid}.qcow2`]);
  });

  it('leaves a domain alone until it is adopted, and then only shuts it down when it is released', async () => {
    const [h1, { run, folder, wordsFor, instanceOf }] = [host('h1'), await startCell()];
    const xml = `<domain type="qemu"><name>legacy</name><title>caf&#xFFFD;</title><memory unit="M">64</memory><os><type>hvm</type></os></domain>`;
    await writeFile(`${folder}/legacy.xml`, xml);
    await h1.virsh(`define ${folder}/legacy.xml; start legacy`);
    const [pids, agent] = [await h1.pidsOf(), launch(wordsFor(h1))];
    await agent.ready;
    await run('boot other --cpus 1 --memory 128M --image nothing');
    await expect.poll(async () => (await run('workloads other')).stdout, POLL).toContain('there is no image nothing');

    const adopt = () => berth([...wordsFor(h1), '--adopt']);
    expect(await adopt()).toMatchObject({ exitCode: 0, stdout: 'legacy is adopted.' });
    expect(await adopt()).toMatchObject({ exitCode: 0, stdout: 'Nothing runs here that the cell does not know.' });
    await agent.lineWith('"updated"');
    expect(await instanceOf('legacy')).toMatchObject({ allocations: { h1: { VCPU: 1, MEMORY_MB: 64 } } });
    expect(await h1.pidsOf()).toEqual(pids);

    await run('release legacy');
    await expect.poll(() => h1.virsh('domstate', 'legacy'), POLL).toBe('shut off');
    await expect.poll(() => h1.list(), POLL).toEqual([]);
  });
});
