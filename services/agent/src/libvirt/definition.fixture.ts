import { randomUUID } from 'node:crypto';
import type { Allocations } from '@berth/api';
import { definitionOf, type Spec } from './definition.ts';
import { hardwareOf, type NodeCpus } from './hardware.ts';
import { applyHardware } from './hardware-xml.ts';
import type { Element } from './xml.ts';

const NODE_CPUS = ['0-3,8-11', '4-7,12-15'];

export const LARGE_ALLOCATIONS = {
  'two NUMA nodes': { 'h1/numa0': { VCPU: 2, MEMORY_MB: 2048 }, 'h1/numa1': { VCPU: 1, MEMORY_MB: 1024 } },
  'a node that gives only memory': { 'h1/numa0': { VCPU: 2, MEMORY_MB: 1024 }, 'h1/numa1': { MEMORY_MB: 1024 } },
  'huge pages and a GPU': {
    'h1/numa1': { VCPU: 2, HUGEPAGES_1G: 4, MEMORY_MB: 256 },
    'h1/gpu-0000:3b:00.0': { GPU_MILLI: 1000 },
  },
} satisfies Record<string, Allocations>;

export function cpusFor(allocations: Allocations): NodeCpus {
  return new Map(hardwareOf({ host: 'h1', allocations }).nodes.map(({ number }) => [number, NODE_CPUS[number] ?? '']));
}

/** The definition of a domain on h1, which has two NUMA nodes and the networks `default` and `lab`. */
export async function xmlFor(
  allocations: Allocations,
  spec: Spec = { image: 'debian' },
  imageFolders: string[] = [],
): Promise<Element> {
  const uuid = randomUUID();
  const identity = { name: `berth-${uuid}`, uuid, type: 'qemu', diskPath: '/d/root', seedPath: '/d/seed' } as const;
  const { xml } = await definitionOf(spec, identity, { imageFolders, networks: ['default', 'lab'] });
  applyHardware(xml, hardwareOf({ host: 'h1', allocations }), cpusFor(allocations), []);
  return xml;
}
