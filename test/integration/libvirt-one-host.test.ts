import { randomUUID } from 'node:crypto';
import { stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { systemClock } from '@berth/base';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { localNameOf } from '../../services/agent/src/driver/driver.ts';
import { assigned, driverContext, itIsADriver, POLL } from '../../services/agent/src/driver/driver-suite.fixture.ts';
import { LARGE_ALLOCATIONS, xmlFor } from '../../services/agent/src/libvirt/definition.fixture.ts';
import { formatXml } from '../../services/agent/src/libvirt/xml.ts';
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

describeWithLibvirt('the libvirt driver', () => {
  const { host, all } = useHosts('h1');
  const localDisk = (uid: string): string => join(host('h1').options.diskFolder, `${uid}.qcow2`);
  const poolFolder = (pool: string): string => join(all().root, pool, 'berth');

  itIsADriver(async () => ({
    newDriver: async () => host('h1').driver,
    specs: { runs: { image: 'idles' }, ends: { image: 'powers-off' }, broken: { image: 'x' }, why: /no image x/ },
    runsOf: async ({ uid }) => (await host('h1').pidsOf(uid)).map(String),
    async cutPower({ uid }) {
      for (const pid of await host('h1').pidsOf(uid)) process.kill(pid, 'SIGKILL');
    },
  }));

  it('says that a guest has failed whose QEMU was told to end, which libvirt records as a shutdown', async () => {
    const h1 = host('h1');
    const { label } = await h1.start();
    let calls = 0;
    void h1.driver.watch(() => calls++, driverContext());
    await expect.poll(() => calls, POLL).toBe(1);
    await h1.list();

    for (const pid of await h1.pidsOf(label.uid)) process.kill(pid, 'SIGTERM');

    await expect.poll(() => calls, POLL).toBeGreaterThan(2);
    expect(await h1.list()).toEqual([{ label, state: 'failed', message: 'its QEMU process was killed' }]);
  });

  it('rejects a list and a watch when libvirt does not answer', async () => {
    const driver = host('h1').driverWith({ uri: `qemu+unix:///system?socket=${all().root}/absent` });
    await expect(driver.list(driverContext())).rejects.toThrow(/failed to connect/);
    await expect(driver.watch(String, driverContext())).rejects.toThrow(/failed to connect/);
  });

  it.each([
    ['stopped, if it powers off soon after', 0, 'stopped'],
    ['finished, if it powers off long after', 3_600_000, 'finished'],
  ])('lists a guest whose stop was interrupted as %s', async (_, laterMs, state) => {
    const [h1, killed] = [host('h1'), new AbortController()];
    const instance = await h1.start();
    const { label } = instance;
    const stopping = h1.driver.stop(label, { graceMs: 60_000, keepData: false }, driverContext(killed.signal));
    await expect.poll(() => h1.virsh('dumpxml', label.uid), POLL).toContain('stopping');
    killed.abort();
    await expect(stopping).rejects.toThrow();
    const later = { ...driverContext(), clock: { ...systemClock, now: () => Date.now() + laterMs } };
    expect(await h1.driver.list(later)).toEqual([{ label, state: 'running', needsUpdate: laterMs > 0 || undefined }]);
    if (laterMs > 0) await h1.driver.update(label, instance, later);

    // Without a watch, this looks just like the guest's own power-off.
    for (const pid of await h1.pidsOf(label.uid)) process.kill(pid, 'SIGTERM');

    await expect.poll(h1.states, POLL).toEqual([state]);
  });

  it('lets a guest shut down by itself within the grace period, and lets it finish after the next start', async () => {
    const [h1, context] = [host('h1'), driverContext()];
    const instance = await h1.start(undefined, { image: 'obeys' });
    const { label } = instance;
    await h1.driver.stop(label, { graceMs: 60_000, keepData: true }, context);
    expect(await h1.virsh('domstate', '--reason', label.uid)).toBe('shut off (shutdown)');
    expect(await h1.states()).toEqual(['stopped']);

    await h1.driver.start(instance, context);
    const pressButton = (): Promise<string> => h1.virsh('shutdown', label.uid).catch(String);
    await expect.poll(() => pressButton().then(h1.states), { ...POLL, interval: 300 }).toEqual(['finished']);
  });

  it('refuses an image that is larger than DISK_GB, and leaves nothing behind', async () => {
    const h1 = host('h1');
    await execa('qemu-img', ['create', '-f', 'qcow2', join(all().images, 'large.img'), '3G']);
    await expect(h1.start({ h1: { ...SMALL, DISK_GB: 2 } }, { image: 'large' })).rejects.toThrow(/large takes 3 GB/);
    expect([await h1.list(), await filesIn(h1.options.diskFolder)]).toEqual([[], []]);
  });

  it('grows a running guest, and takes a restart for the rest, which keeps its data', async () => {
    const [h1, context] = [host('h1'), driverContext()];
    const first = await h1.start({ h1: { ...SMALL, DISK_GB: 1 } }, { image: 'idles', cloudInit: 'secret' });
    const { uid } = first.label;
    const pids = await h1.pidsOf(uid);
    for (const file of await filesIn(h1.options.diskFolder))
      expect((await stat(join(h1.options.diskFolder, file))).mode & 0o777).toBe(0o600);

    const larger = reassigned(first, 'h1', { h1: { VCPU: 2, MEMORY_MB: 256, DISK_GB: 2 } });
    expect(await h1.driver.update(first.label, larger, context)).toBe(true);
    expect(await h1.virsh('dominfo', uid)).toMatch(/CPU\(s\): +2\n.*Max memory: +262144 KiB/s);
    expect([await gigabytesOf(localDisk(uid)), await h1.pidsOf(uid)]).toEqual([2, pids]);
    expect(await h1.driver.update(larger.label, first, context)).toBe(false);
    const smaller = reassigned(first, 'h1', { h1: SMALL, pool1: { DISK_GB: 3 } });
    expect(await h1.driver.update(larger.label, smaller, context)).toBe(false);
    expect(await h1.list()).toEqual([{ label: larger.label, state: 'running' }]);

    await h1.driver.stop(larger.label, KEEP, context);
    await writeData(localDisk(uid));
    await h1.driver.start(first, context);
    expect(await gigabytesOf(localDisk(uid))).toBe(2);
    await h1.driver.stop(first.label, KEEP, context);
    await h1.driver.start(smaller, context);
    const moved = join(poolFolder('pool1'), `${uid}.qcow2`);
    expect(await h1.virsh('dominfo', uid)).toMatch(/CPU\(s\): +1\n.*Max memory: +131072 KiB/s);
    expect([await hasData(moved), await gigabytesOf(moved)]).toEqual([true, 3]);
    expect(await filesIn(h1.options.diskFolder)).toEqual([`${uid}.seed.iso`]);

    await h1.driver.stop(smaller.label, REMOVE, context);
    expect(await filesIn(h1.options.diskFolder)).toEqual([]);
    await h1.driver.start(smaller, context);
    expect(await hasData(moved)).toBe(true);
  });

  it("prunes only the answering cell's pool disks that have no share, and follows a disk's new label", async () => {
    const [h1, context] = [host('h1'), driverContext()];
    const instance = await h1.start({ h1: SMALL, pool1: { DISK_GB: 1 } });
    const { uid } = instance.label;
    const label = { ...instance.label, cell: 'two' };
    await h1.driver.update(instance.label, { ...instance, label }, context);
    await h1.driver.stop(label, REMOVE, context);
    await writeFile(join(poolFolder('pool1'), 'notes.json'), '{');
    const asked: string[] = [];
    const pruned = async (cell: string, shares: string[]): Promise<string[]> => {
      await h1.driver.prunePools(async (pool) => {
        asked.push(pool);
        return { cell, shares };
      });
      return (await filesIn(poolFolder('pool1'))).filter((file) => file !== 'notes.json');
    };

    expect(await pruned('one', [])).toEqual([`${uid}.json`, `${uid}.qcow2`]);
    expect(await pruned('two', [uid])).toHaveLength(2);
    expect(await pruned('two', [])).toEqual([]);
    await pruned('two', []);
    expect([asked, await filesIn(poolFolder('pool1'))]).toEqual([['pool1', 'pool1', 'pool1'], ['notes.json']]);
  });

  it("leaves a domain alone that has an instance's name and UUID, or a copy of its label", async () => {
    const [h1, context, instance] = [host('h1'), driverContext(), assigned({ image: 'idles' })];
    const { uid } = instance.label;
    const json = JSON.stringify(instance.label);
    const copied = `<b:label xmlns:b="urn:berth:label:1" domain="${randomUUID()}">${json}</b:label>`;
    const file = join(all().root, 'foreign.xml');
    const names = `<name>${localNameOf(instance.label)}</name><uuid>${uid}</uuid><metadata>${copied}</metadata>`;
    await writeFile(file, `<domain type="qemu">${names}<memory>65536</memory><os><type>hvm</type></os></domain>`);
    await h1.virsh('define', file);
    const before = await h1.virsh('dumpxml', uid);

    await expect(h1.driver.start(instance, context)).rejects.toThrow(/is not this instance's/);
    await h1.driver.stop(instance.label, REMOVE, context);

    expect([await h1.list(), await h1.virsh('dumpxml', uid)]).toEqual([[], before]);
  });

  it("runs a caller's XML on a copy of its image, with the allocated size", async () => {
    const h1 = host('h1');
    const disk = (device: string, dev: string): string =>
      `<disk type="file" device="${device}"><source file="idles"/><target dev="${dev}" bus="sata"/></disk>`;
    const xml = `<domain><name>mine</name><vcpu>8</vcpu><memory unit="GiB">8</memory>
      <os><type arch="x86_64" machine="q35">hvm</type></os><features><acpi/></features>
      <devices>${disk('disk', 'sda')}${disk('cdrom', 'sdb')}</devices></domain>`;
    const instance = assigned({ xml });
    await expect(h1.driver.start(instance, driverContext())).rejects.toThrow(/--allow-xml/);

    await h1.driverWith({ allowXml: true }).start(instance, driverContext());

    expect(await h1.virsh('dominfo', localNameOf(instance.label))).toMatch(/CPU\(s\): +1\n.*Max memory: +131072 KiB/s);
    const files = (await h1.virsh('domblklist', instance.label.uid)).match(/\/\S+/g);
    expect(files).toEqual([localDisk(instance.label.uid), join(all().images, 'idles.raw')]);
  });

  it("pins a guest to this machine's first NUMA node, and adopts it from there", async () => {
    const [h1, context] = [host('h1'), driverContext()];
    const first = await h1.start({ 'h1/numa0': SMALL });
    const larger = reassigned(first, 'h1', { 'h1/numa0': { ...SMALL, VCPU: 2 } });
    expect(await h1.driver.update(first.label, larger, context)).toBe(true);

    expect(await h1.virsh('numatune', first.label.uid)).toMatch(/strict\s+numa_nodeset +: 0/);
    const [found] = await h1.driverWith({ hasProvider: (name) => name === 'h1/numa0' }).listAdoptable(context);
    expect(found?.allocations).toEqual({ ...larger.label.allocations, h1: { DISK_GB: 1 } });
  });

  it.each(Object.entries(LARGE_ALLOCATIONS))('writes XML that libvirt accepts for %s', async (_, allocations) => {
    const file = join(all().root, 'large.xml');
    await writeFile(file, formatXml(await xmlFor(allocations)));
    await host('h1').virsh('define', '--validate', file);
  });
});
