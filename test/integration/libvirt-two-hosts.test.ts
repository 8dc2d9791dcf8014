import { randomUUID } from 'node:crypto';
import { chmod, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { assigned, driverContext, POLL } from '../../services/agent/src/driver/driver-suite.fixture.ts';
import {
  filesIn,
  gigabytesOf,
  hasData,
  KEEP,
  REMOVE,
  reassigned,
  SMALL,
  useHosts,
  writeData,
} from './libvirt/test-hosts.fixture.ts';
import { describeWithLibvirt } from './servers.ts';

describeWithLibvirt('the libvirt driver on two hosts', () => {
  const { host, all } = useHosts('h1', 'h2');

  it('migrates a guest with its local disk and seed, and back over what it left, and then resizes it', async () => {
    const [h1, h2, context] = [host('h1'), host('h2'), driverContext()];
    const image = join(all().images, 'written.qcow2');
    await execa('qemu-img', ['convert', '-f', 'raw', '-O', 'qcow2', join(all().images, 'idles.raw'), image]);
    await writeData(image);
    const first = await h1.start({ h1: { ...SMALL, DISK_GB: 1 } }, { image: 'written', cloudInit: 'hello' });
    const { uid } = first.label;

    const second = reassigned(first, 'h2', { h2: { ...SMALL, DISK_GB: 1 } });
    await h2.driver.move(second, 'h1', context);

    expect(await h2.list()).toEqual([{ label: second.label, state: 'running' }]);
    expect(await h1.list()).toEqual([{ label: first.label, state: 'moved' }]);
    expect(await h2.virsh('domstate', '--reason', uid)).toBe('running (migrated)');
    expect(await hasData(join(h2.options.diskFolder, `${uid}.qcow2`))).toBe(true);
    expect(await readFile(join(h2.options.diskFolder, `${uid}.seed.iso`), 'latin1')).toContain('hello');
    for (const flags of [[], ['--inactive']])
      expect(await h2.virsh('dumpxml', uid, ...flags)).not.toMatch(/"host":"h1"|h1\/disks|arriving/);

    const third = reassigned(second, 'h1', { h1: { VCPU: 2, MEMORY_MB: 256, DISK_GB: 2 } });
    await h1.driver.move(third, 'h2', context);
    await h2.driver.stop(second.label, REMOVE, context);

    const arrived = { ...third.label, allocations: first.label.allocations };
    expect(await h1.list()).toEqual([{ label: arrived, state: 'running' }]);
    expect([await h2.list(), await filesIn(h2.options.diskFolder)]).toEqual([[], []]);
    expect(await h1.driver.update(arrived, third, context)).toBe(true);
    const disk = join(h1.options.diskFolder, `${uid}.qcow2`);
    expect([await hasData(disk), await gigabytesOf(disk)]).toEqual([true, 2]);
  });

  it('migrates a guest that has grown, and leaves its disk in the pool that both hosts have', async () => {
    const [h1, h2, context] = [host('h1'), host('h2'), driverContext()];
    const small = await h1.start({ h1: SMALL, pool1: { DISK_GB: 1 } });
    const size = { VCPU: 2, MEMORY_MB: 256 };
    const first = reassigned(small, 'h1', { h1: size, pool1: { DISK_GB: 1 } });
    expect(await h1.driver.update(small.label, first, context)).toBe(true);
    const second = reassigned(first, 'h2', { h2: size, pool1: { DISK_GB: 1 } });

    await h2.driver.move(second, 'h1', context);
    await h1.driver.stop(first.label, REMOVE, context);

    expect([await h1.list(), await h2.list()]).toEqual([[], [{ label: second.label, state: 'running' }]]);
    const files = join(all().root, 'pool1', 'berth', first.label.uid);
    expect(await h2.virsh('domblklist', first.label.uid)).toContain(`${files}.qcow2`);
    expect(JSON.parse(await readFile(`${files}.json`, 'utf8'))).toEqual(second.label);
  });

  it('leaves the source running, and nothing at the destination, when a migration is refused or aborted', async () => {
    const [h1, h2, context, aborted] = [host('h1'), host('h2'), driverContext(), new AbortController()];
    const first = await h1.start({ h1: { ...SMALL, DISK_GB: 1 } }, { image: 'idles', cloudInit: '' });
    const second = reassigned(first, 'h2', { h2: SMALL, pool2: { DISK_GB: 1 } });
    const pids = await h1.pidsOf();
    await expect(h2.driver.move(second, 'h1/../h1', context)).rejects.toThrow(/no host name/);
    await expect(h2.driver.move(assigned({}, { host: 'h2' }), 'h1', context)).rejects.toThrow(/doesn't run on h1/);
    const sharing = h2.driverWith({ diskFolder: h1.options.diskFolder });
    const local = reassigned(first, 'h2', { h2: { ...SMALL, DISK_GB: 1 } });
    await expect(sharing.move(local, 'h1', context)).rejects.toThrow(/must not share their disk folder/);
    // At this speed, the migration lasts until it is aborted.
    await h1.virsh('migrate-setspeed', first.label.uid, '1');

    const moving = h2.driver.move(second, 'h1', driverContext(aborted.signal)).catch((error: Error) => error);
    await expect.poll(h2.list, POLL).toEqual([{ label: second.label, state: 'starting' }]);
    aborted.abort();

    expect(await moving).toBeInstanceOf(Error);
    expect([await h1.states(), await h1.pidsOf()]).toEqual([['running'], pids]);
    expect(await h1.virsh('domstate', first.label.uid)).toBe('running');
    expect([await h2.list(), await h2.pidsOf(), await filesIn(h2.options.diskFolder)]).toEqual([[], [], []]);
    expect(await filesIn(all().root, 'pool2', 'berth')).toEqual([]);
  });

  it('adopts a domain, resizes it, migrates it away and back, and never deletes it or its disk', async () => {
    const [h1, h2, context, uuid] = [host('h1'), host('h2'), driverContext(), randomUUID()];
    const [disk, file] = [join(all().root, 'pool1', 'old.qcow2'), join(all().root, 'old.xml')];
    await execa('qemu-img', ['convert', '-f', 'raw', '-O', 'qcow2', join(all().images, 'idles.raw'), disk]);
    await chmod(disk, 0o666);
    await writeFile(
      file,
      `<domain type="qemu"><name>old one</name><uuid>${uuid}</uuid><memory unit="MiB">128</memory>
        <os><type arch="x86_64">hvm</type></os><features><acpi/></features>
        <devices><disk type="file"><driver type="qcow2"/><source file="${disk}"/><target dev="vda"/></disk></devices>
      </domain>`,
    );
    await h1.virsh('define', file);
    await h1.virsh(`autostart ${uuid}; start ${uuid}`);
    const pids = await h1.pidsOf(uuid);

    const [found] = await h1.driver.listAdoptable(context);
    const allocations = { h1: { ...SMALL, DISK_GB: 1 } };
    expect(found).toMatchObject({ name: 'old one', allocations, label: undefined });
    const first = assigned(undefined, { allocations });
    await found?.setLabel(first.label);
    await found?.setLabel(undefined);
    expect(await h1.list()).toEqual([]);
    await found?.setLabel(first.label);
    expect([await h1.list(), await h1.pidsOf(uuid)]).toEqual([[{ label: first.label, state: 'running' }], pids]);
    expect(await h1.virsh('dominfo', uuid)).toMatch(/Persistent: +yes\nAutostart: +disable/);

    const size = { VCPU: 2, MEMORY_MB: 192, DISK_GB: 2 };
    const resized = reassigned(first, 'h1', { h1: size });
    expect(await h1.driver.update(first.label, resized, context)).toBe(false);
    await h1.driver.stop(first.label, KEEP, context);
    await h1.driver.start(resized, context);
    const away = reassigned(resized, 'h2', { h2: size });
    const withoutPools = h2.driverWith({ pools: async () => new Map() });
    await expect(withoutPools.move(away, 'h1', context)).rejects.toThrow(/unsafe/i);
    expect(await h2.virsh('list', '--all')).toBe('');
    await h2.driver.move(away, 'h1', context);
    await h1.driver.stop(resized.label, REMOVE, context);
    const last = reassigned(resized, 'h1', { h1: size });
    await h1.driver.move(last, 'h2', context);
    expect(await h1.virsh('dominfo', 'old one')).toMatch(/running\nCPU\(s\): +2\n.*Max memory: +196608 KiB/s);
    expect(await gigabytesOf(disk)).toBe(2);

    await h1.driver.stop(last.label, REMOVE, context);
    expect([await h1.list(), await h1.virsh('domstate', 'old one')]).toEqual([[], 'shut off']);
    expect(await filesIn(all().root, 'pool1')).toEqual(['old.qcow2']);
  });
});
