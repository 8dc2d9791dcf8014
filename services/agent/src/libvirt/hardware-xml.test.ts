import type { Allocations } from '@berth/api';
import { expect, it } from 'vitest';
import { cpusFor, LARGE_ALLOCATIONS, xmlFor } from './definition.fixture.ts';
import { hardwareOf } from './hardware.ts';
import { applyHardware, applyPins, pciDevicesOf, sizeOf } from './hardware-xml.ts';
import { type Element, findAll } from './xml.ts';

const SMALL = { VCPU: 1, MEMORY_MB: 128 };
const valuesAt = (xml: Element, path: string, ...names: string[]): string[] =>
  findAll(xml, path).map((each) => names.map((name) => each.getAttribute(name)).join(' '));

it('gives the guest a cell for each NUMA node, and pins its vCPUs and memory there', async () => {
  const xml = await xmlFor(LARGE_ALLOCATIONS['two NUMA nodes']);
  expect(valuesAt(xml, 'cpu/numa/cell', 'cpus', 'memory')).toEqual(['0,1 2097152', '2 1048576']);
  expect(valuesAt(xml, 'cputune/vcpupin', 'cpuset')).toEqual(['0-3,8-11', '0-3,8-11', '4-7,12-15']);
  expect(valuesAt(xml, 'numatune/memnode', 'cellid', 'nodeset', 'mode')).toEqual(['0 0 strict', '1 1 strict']);
});

it("replaces the pins with the destination's, and keeps the cells that the guest sees", async () => {
  const xml = await xmlFor(LARGE_ALLOCATIONS['two NUMA nodes']);
  const pinTo = (provider: string): string[][] => {
    const allocations = { [provider]: { VCPU: 3, MEMORY_MB: 3072 } };
    applyPins(xml, hardwareOf({ host: 'h1', allocations }), cpusFor(allocations));
    return [valuesAt(xml, 'cputune/vcpupin', 'cpuset'), valuesAt(xml, 'numatune/memory', 'nodeset')];
  };
  expect(pinTo('h1/numa1')).toEqual([['4-7,12-15', '4-7,12-15', '4-7,12-15'], ['1']]);
  expect(pinTo('h1')).toEqual([[], []]);
  expect(findAll(xml, 'cpu/numa/cell')).toHaveLength(2);
});

it('makes all of the memory of huge pages, and exchanges only the allocated GPUs', async () => {
  const xml = await xmlFor(LARGE_ALLOCATIONS['huge pages and a GPU']);
  expect(sizeOf(xml)).toEqual({ vcpus: 2, memoryKib: 4 * 2 ** 20, pageKib: 2 ** 20 });
  expect(valuesAt(xml, 'devices/hostdev', 'managed')).toEqual(['yes']);

  const withGpu = (address: string, former: string[]): string[] => {
    const allocations = { h1: SMALL, [`h1/gpu-${address}`]: { GPU_MILLI: 1000 } };
    applyHardware(xml, hardwareOf({ host: 'h1', allocations }), new Map(), former);
    return [...pciDevicesOf(xml).keys()];
  };
  expect(withGpu('0000:af:00.0', [])).toEqual(['0000:3b:00.0', '0000:af:00.0']);
  expect(withGpu('0001:0c:00.1', ['0000:af:00.0'])).toEqual(['0000:3b:00.0', '0001:0c:00.1']);
  expect(sizeOf(xml).pageKib).toBeUndefined();
});

it.each<[Allocations, RegExp]>([
  [{ h1: { VCPU: 1 } }, /needs VCPU, and MEMORY_MB/],
  [{ h1: SMALL, 'h1/gpu-0000:3b:00.0': { GPU_MILLI: 500 } }, /only whole GPUs, not a share/],
  [{ h1: SMALL, 'h1/gpu-0000:3b:00.0/mig-1-0': { GPU_MIG: 1 } }, /not a MIG device/],
  [{ h1: { VCPU: 1, HUGEPAGES_2M: 1, HUGEPAGES_1G: 1 } }, /of one size/],
  [{ h1: SMALL, a: { DISK_GB: 1 }, b: { DISK_GB: 1 } }, /from one place/],
])('says why no domain can be made of %j', (allocations, why) => {
  expect(() => hardwareOf({ host: 'h1', allocations })).toThrow(why);
});
