import { statfsSync, symlinkSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { FatalError } from '@berth/base';
import { describe, expect, it, vi } from 'vitest';
import { TestMachine } from './machine.fixture.ts';

const A100 = '10de:20b0';
const twoNodes = () => new TestMachine().node(0, '0-5', 6000).node(1, '6-7', 2000);
const childrenOf = (node?: { children?: { provider: string }[] }) => node?.children?.map((child) => child.provider);

describe('discovery', () => {
  it('reports a flat host with the real CPUs, memory and disk when there is no sysfs', async () => {
    const { blocks, bsize } = statfsSync('/');
    expect(await new TestMachine().providers()).toEqual({
      h1: expect.objectContaining({
        ttlSeconds: 90,
        inventory: {
          VCPU: { total: cpus().length },
          MEMORY_MB: { total: Math.floor(totalmem() / 2 ** 20) },
          DISK_GB: { total: Math.floor((blocks * bsize) / 2 ** 30) },
        },
      }),
    });
  });

  it('measures CPU and memory load as fractions', async () => {
    const { cpu = -1, memory = -1 } = (await new TestMachine().discover()).loads?.get('h1') ?? {};
    expect(cpu).toBeGreaterThanOrEqual(0);
    expect(memory).toBeGreaterThan(0);
    expect(Math.max(cpu, memory)).toBeLessThanOrEqual(1);
  });

  it('reports a machine with one populated NUMA node as a flat host', async () => {
    const machine = new TestMachine().node(0, '0-3', 4096).node(1, '', 0);
    expect(await machine.totals()).toEqual({ h1: { VCPU: 4, MEMORY_MB: 4096 } });
  });

  it("reports each NUMA node's resources, without offline CPUs or nodes that have none", async () => {
    const machine = new TestMachine().node(0, '0-3,8-11', 4096).node(2, '4-7', 0).node(10, '', 8192);
    expect(await machine.write('sys/devices/system/cpu', { online: '0-8,10' }).totals()).toEqual({
      h1: {},
      'h1/numa0': { VCPU: 6, MEMORY_MB: 4096 },
      'h1/numa2': { VCPU: 4 },
    });
  });

  it("never offers a GPU's memory as MEMORY_MB", async () => {
    const hugePages = { 'hugepages/hugepages-2048kB/nr_hugepages': 8 };
    const machine = new TestMachine().node(0, '0-71', 480_000).node(1, '', 96_000, hugePages);
    expect(await machine.totals()).toEqual({ h1: { VCPU: 72, MEMORY_MB: 480_000 } });
    machine.node(2, '72-143', 480_000).settings = { numa: false };
    expect(await machine.totals()).toEqual({ h1: { VCPU: 144, MEMORY_MB: 960_000 } });
  });

  it('does not count free huge pages as load', async () => {
    const pages = Math.ceil(totalmem() / 2 ** 21);
    const machine = new TestMachine().node(0, '0', 2 * pages, { 'hugepages/hugepages-2048kB/free_hugepages': pages });
    expect((await machine.discover()).loads?.get('h1')?.memory).toBe(0);
  });

  it("does not count a GPU's free memory against the load", async () => {
    const halfKb = Math.floor(totalmem() / 2048);
    const meminfo = `Node 1 MemTotal: ${halfKb} kB\nNode 1 MemFree: ${2 * halfKb} kB`;
    const machine = new TestMachine().node(0, '0', 1024).write('sys/devices/system/node/node1', { meminfo });
    expect((await machine.discover()).loads?.get('h1')?.memory).toBe(1);
  });

  it('measures /var if the root is composefs, and says so if a disk is too small to count', async () => {
    const machine = new TestMachine();
    machine.mount('unused', 1);
    machine.write('bin', { composefs: '' });
    expect((await machine.providers()).h1?.inventory?.DISK_GB).toEqual({ total: 100 });
    machine.settings = { disk: '/' };
    expect((await machine.discover()).problems).toEqual([expect.stringContaining('less than 1 GB')]);
  });

  it('measures a folder that it may not enter', async () => {
    // A file stands in for it, because root may enter any folder.
    const machine = new TestMachine().write('', { instances: '' });
    machine.settings = { disk: join(machine.root, 'instances') };
    const { blocks, bsize } = statfsSync(machine.root);
    expect((await machine.providers()).h1?.inventory?.DISK_GB?.total).toBe(Math.floor((blocks * bsize) / 2 ** 30));
  });

  it('offers the MIG devices of a partitioned card, and not the card', async () => {
    const machine = twoNodes()
      .pci('0000:3b:00.0', A100, '0x030200', 1)
      .pci('0000:af:00.0', A100, '0x030200', 1)
      .write('proc/driver/nvidia/gpus', {
        '0000:3b:00.0/information': 'Model: \t\t NVIDIA A100\nDevice Minor: \t 1',
        '0000:af:00.0/information': 'Model: \t\t NVIDIA A100\nDevice Minor: \t 0',
      })
      .write('proc/driver/nvidia/capabilities/gpu1/mig', {
        'gi1/ci0/access': '',
        'gi1/ci1/access': '',
        'gi2/access': '',
      });
    expect(Object.entries(await machine.totals()).filter(([name]) => name.includes('gpu'))).toEqual([
      ['h1/gpu-0000:3b:00.0', {}],
      ['h1/gpu-0000:3b:00.0/mig-1-0', { GPU_MIG: 1 }],
      ['h1/gpu-0000:3b:00.0/mig-1-1', { GPU_MIG: 1 }],
      ['h1/gpu-0000:af:00.0', { GPU_MILLI: 1000 }],
    ]);
  });

  it('offers an integrated GPU only if the settings name it', async () => {
    const machine = new TestMachine()
      .pci('0000:00:02.0', '8086:4680', '0x030000', -1)
      .pci('0000:03:00.0', '1002:744c', '0x030000', -1)
      .pci('0000:03:00.1', '1002:ab30', '0x040300', -1)
      .pci('0000:0e:00.0', '1002:164e', '0x030000', -1)
      .pci('0000:0e:00.2', '1022:1649', '0x108000', -1);
    expect(childrenOf((await machine.providers()).h1)).toEqual(['h1/gpu-0000:03:00.0']);
    machine.settings = { children: { 'gpu-0000:00:02.0': {} } };
    expect(childrenOf((await machine.providers()).h1)).toEqual(['h1/gpu-0000:00:02.0', 'h1/gpu-0000:03:00.0']);
  });

  it('counts persistent huge pages in classes of their own, and not again as memory', async () => {
    const machine = new TestMachine().node(0, '0', 8192, {
      'hugepages/hugepages-2048kB/nr_hugepages': 520,
      'hugepages/hugepages-2048kB/surplus_hugepages': 8,
      'hugepages/hugepages-1048576kB/nr_hugepages': 2,
      'hugepages/hugepages-64kB/nr_hugepages': 0,
    });
    expect(await machine.totals()).toEqual({
      h1: { VCPU: 1, MEMORY_MB: 5120, HUGEPAGES_2M: 512, HUGEPAGES_1G: 2 },
    });
  });

  it('finds the huge pages of a kernel without NUMA', async () => {
    const machine = new TestMachine().write('sys/kernel/mm/hugepages/hugepages-64kB', { nr_hugepages: 16 });
    expect((await machine.totals()).h1).toMatchObject({
      HUGEPAGES_64K: 16,
      MEMORY_MB: Math.floor(totalmem() / 2 ** 20) - 1,
    });
  });

  it('puts a GPU under its NUMA node, or under the host when it has none', async () => {
    const machine = twoNodes()
      .pci('0000:3b:00.0', A100, '0x030200', 1)
      .pci('0000:af:00.0', '1002:74a1', '0x120000', -1);
    const providers = await machine.providers();
    expect(childrenOf(providers.h1)).toEqual(['h1/numa0', 'h1/numa1', 'h1/gpu-0000:af:00.0']);
    expect(providers['h1/numa1']?.children).toMatchObject([
      {
        provider: 'h1/gpu-0000:3b:00.0',
        inventory: { GPU_MILLI: { total: 1000 } },
        capabilities: ['gpu:vendor:nvidia', 'gpu:device:10de:20b0'],
      },
    ]);
  });

  it('does not count a console adapter, an audio function or a virtual function as a GPU', async () => {
    const machine = new TestMachine()
      .pci('0000:01:00.0', '1a03:2000', '0x030000', 0)
      .pci('0000:02:00.0', '1234:1111', '0x030000', 0)
      .pci('0000:03:00.0', '1002:515e', '0x030000', 0)
      .pci('0000:04:00.1', '10de:1aef', '0x040300', 0)
      .pci('0000:04:00.4', A100, '0x030200', 0)
      .write('sys/bus/pci/devices/0000:04:00.4/physfn', { vendor: '0x10de' });
    expect(Object.keys(await machine.providers())).toEqual(['h1']);
  });
});

describe('settings', () => {
  it('can flatten a machine with several NUMA nodes', async () => {
    const machine = twoNodes().pci('0000:3b:00.0', A100, '0x030200', 1);
    machine.settings = { numa: false };
    expect(await machine.totals()).toEqual({
      h1: { VCPU: 8, MEMORY_MB: 8000 },
      'h1/gpu-0000:3b:00.0': { GPU_MILLI: 1000 },
    });
  });

  it("distribute the host's totals and reservations proportionally, without rounding loss", async () => {
    const machine = twoNodes();
    machine.settings = {
      overrides: { vcpu: { total: 15, allocationRatio: 4 } },
      reserved: { VCPU: 3, MEMORY_MB: 1001 },
    };
    expect((await machine.providers()).h1?.children?.map(({ inventory }) => inventory)).toEqual([
      { VCPU: { total: 11, reserved: 2, allocationRatio: 4 }, MEMORY_MB: { total: 6000, reserved: 751 } },
      { VCPU: { total: 4, reserved: 1, allocationRatio: 4 }, MEMORY_MB: { total: 2000, reserved: 250 } },
    ]);
  });

  it("apply a child's reservation first, and distribute the host's over the rest", async () => {
    const machine = twoNodes();
    const numa1 = { overrides: { VF: 8 }, reserved: { VCPU: 2 }, capabilities: ['net:fast'] };
    machine.settings = { reserved: { VCPU: 4 }, children: { numa1 } };
    expect((await machine.providers()).h1?.children).toMatchObject([
      { inventory: { VCPU: { reserved: 4 } } },
      { inventory: { VCPU: { reserved: 2 }, VF: { total: 8 } }, capabilities: ['hw:numa:node', 'net:fast'] },
    ]);
  });

  it('set the topology, extra capabilities, extra classes and the disk', async () => {
    const machine = twoNodes();
    const disk = machine.mount('instances', 500);
    machine.settings = {
      disk,
      topology: { rack: 'r1' },
      capabilities: ['Storage:SSD'],
      overrides: { FPGA: 2 },
    };
    expect((await machine.providers()).h1).toMatchObject({
      topology: { rack: 'r1' },
      capabilities: expect.arrayContaining(['storage:ssd']),
      inventory: { DISK_GB: { total: 500 }, FPGA: { total: 2 } },
    });
  });

  it.each([
    [{ reservd: {} }, 'the settings file: reservd: unknown field (did you mean reserved?)'],
    [{ capabilities: ['ssd'] }, 'capabilities[0]: must be namespace:name'],
    [{ reserved: { VCPU: 9 } }, 'reserved.VCPU: 9 is more than the 8 there is'],
    [{ overrides: { VPCU: { allocationRatio: 2 } } }, 'overrides.VPCU: needs a total'],
    [{ overrides: { VCPU: { minUnit: 4, maxUnit: 2 } } }, 'minUnit is more than maxUnit'],
    [{ children: { numa11: {} } }, 'children.numa11: this machine has no such child (did you mean numa1?)'],
    [{ disk: '/dev/null/disk' }, "the local disk: /dev/null/disk can't be measured"],
    [{ pools: ['a', 'b'].map((name) => ({ name, path: '/' })) }, 'pools: two have the same path'],
    [{ pools: [{ name: 'h1', path: '/' }] }, 'pool h1: the provider h1 is also declared at this machine'],
  ])('are fatal at start-up when they are %j', async (settings, message) => {
    const machine = twoNodes();
    machine.settings = settings;
    const discovery = machine.discover();
    await expect(discovery).rejects.toThrow(message);
    await expect(discovery).rejects.toBeInstanceOf(FatalError);
  });

  it('keep their last good value when they become invalid, while hardware changes are still reported', async () => {
    const machine = new TestMachine().node(0, '0-7', 1024);
    machine.settings = { reserved: { VCPU: 2 } };
    await machine.discover();
    machine.node(0, '0-3', 1024).settings = { reserved: { VCPU: 200 } };
    expect((await machine.providers()).h1?.inventory?.VCPU).toEqual({ total: 4, reserved: 2 });
    expect((await machine.discover()).problems).toEqual([expect.stringContaining('reserved.VCPU: 200')]);
  });

  it('do not hide the loss of a GPU that they name', async () => {
    const machine = new TestMachine().pci('0000:3b:00.0', A100, '0x030200', -1);
    machine.settings = { children: { 'gpu-0000:3b:00.0': { capabilities: ['gpu:model:a100'] } } };
    expect(childrenOf((await machine.providers()).h1)).toEqual(['h1/gpu-0000:3b:00.0']);
    machine.remove('sys/bus/pci/devices/0000:3b:00.0');
    expect(childrenOf((await machine.providers()).h1)).toEqual([]);
  });
});

describe('a pool', () => {
  function withPool(): TestMachine {
    const machine = new TestMachine();
    const path = machine.mount('the nas', 9000);
    const details = { capabilities: ['storage:nfs'], topology: { rack: 'r1' }, reserved: { DISK_GB: 50 } };
    machine.settings = { pools: [{ name: 'nas', path, ...details }] };
    return machine;
  }

  it('is reported as shared, with the size of its filesystem', async () => {
    expect((await withPool().providers()).nas).toEqual({
      type: 'provider.inventory',
      provider: 'nas',
      shared: true,
      inventory: { DISK_GB: { total: 9000, reserved: 50 } },
      capabilities: ['storage:nfs'],
      topology: { rack: 'r1' },
      ttlSeconds: 90,
    });
  });

  it('may be given by a symbolic link', async () => {
    const machine = withPool();
    symlinkSync('the nas', join(machine.root, 'link'));
    machine.settings = { pools: [{ name: 'nas', path: join(machine.root, 'link') }] };
    expect((await machine.providers()).nas?.inventory?.DISK_GB?.total).toBe(9000);
  });

  it('is distinguished from an ordinary folder by the real df', async () => {
    const machine = new TestMachine();
    machine.settings = {
      pools: [
        { name: 'mounted', path: '/' },
        { name: 'folder', path: machine.root },
      ],
    };
    expect(Object.keys(await machine.providers())).toEqual(['h1', 'mounted']);
  });

  it('is no longer reported once it is unmounted', async () => {
    const machine = withPool();
    await machine.discover();
    machine.remove('the nas/size');
    const { rawReports, problems } = await machine.discover();
    expect(rawReports).toMatchObject([{ value: { provider: 'h1', unreachablePools: ['nas'] } }]);
    expect(problems).toEqual([`not reporting the pool nas: ${machine.root}/the nas is not a mount point`]);
  });

  it('that hangs delays only one round, is measured once, and is reported again when it answers', async () => {
    const machine = withPool().write('the nas', { hang: 'calls:' });
    const delayed = machine.discover();
    await vi.waitUntil(() => machine.read('the nas/hang').endsWith('call\n'), 20_000);
    machine.context.clock.fire();
    expect((await delayed).problems).toEqual([expect.stringContaining('does not answer')]);
    expect(Object.keys(await machine.providers())).toEqual(['h1']);
    expect(machine.read('the nas/hang')).toBe('calls:\ncall\n');
    machine.remove('the nas/hang');
    await vi.waitFor(async () => expect(await machine.providers()).toHaveProperty('nas'), 20_000);
  });
});
