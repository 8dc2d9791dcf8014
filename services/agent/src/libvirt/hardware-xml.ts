// Writes hardware into a domain's XML, and reads it back.
import { sumOf } from '@berth/base';
import type { Hardware, NodeCpus } from './hardware.ts';
import {
  attributeAt,
  childOrNew,
  type Element,
  element,
  findAll,
  remove,
  replaceAt,
  setAttributes,
  textAt,
} from './xml.ts';

/** A guest may grow to this many times its size without a restart. Unused room costs the host next to nothing. */
const GROWTH_FACTOR = 4;
const MAX_VCPUS_BY_GROWTH = 64;
/** The room for memory must fit in the guest's physical addresses, which may have only 39 bits. */
const MAX_MEMORY_KIB_BY_GROWTH = 256 * 2 ** 20;
const MEMORY_SLOTS = 8;

/** For a domain that starts afresh. `formerGpus` are taken out, and an adopted domain keeps its other devices. */
export function applyHardware(xml: Element, hardware: Hardware, cpus: NodeCpus, formerGpus: readonly string[]): void {
  const { vcpus, memoryKib, pageKib, gpus } = hardware;
  const cells = guestCells(hardware);
  const canGrow = cells.length === 1;
  const maxVcpus = canGrow ? Math.max(vcpus, Math.min(vcpus * GROWTH_FACTOR, MAX_VCPUS_BY_GROWTH)) : vcpus;
  const maxKib = canGrow && !pageKib ? Math.min(memoryKib * GROWTH_FACTOR, MAX_MEMORY_KIB_BY_GROWTH) : 0;

  for (const path of ['vcpus', 'currentMemory', 'maxMemory', 'memoryBacking/hugepages']) replaceAt(xml, path);
  remove(findAll(xml, 'devices/memory').filter((device) => device.getAttribute('model') === 'dimm'));
  replaceAt(xml, 'vcpu', element('vcpu', { current: vcpus }, String(maxVcpus)));
  replaceAt(xml, 'memory', element('memory', { unit: 'KiB' }, String(memoryKib)));
  if (maxKib > memoryKib) xml.appendChild(element('maxMemory', { slots: MEMORY_SLOTS, unit: 'KiB' }, String(maxKib)));
  if (pageKib) replaceAt(xml, 'memoryBacking/hugepages/page', element('page', { size: pageKib, unit: 'KiB' }));

  // Without a topology each vCPU is a socket, and some systems use only two of those.
  const isEven = cells.every((cell) => cell.vcpus.length * cells.length === vcpus);
  const sockets = isEven ? cells.length : maxVcpus;
  replaceAt(xml, 'cpu/topology', element('topology', { sockets, cores: maxVcpus / sockets, threads: 1 }));
  const cellElements = cells.map((cell, id) => {
    const members = canGrow ? `0-${maxVcpus - 1}` : cell.vcpus.join(',') || undefined;
    return element('cell', { id, cpus: members, memory: cell.memoryKib, unit: 'KiB' });
  });
  replaceAt(xml, 'cpu/numa', element('numa', {}, ...cellElements));
  applyPins(xml, hardware, cpus);

  const present = pciDevicesOf(xml);
  remove([...present].filter(([at]) => formerGpus.includes(at) && !gpus.includes(at)).map(([, device]) => device));
  for (const address of gpus.filter((each) => !present.has(each))) {
    const [domain, bus, slot, part] = address.split(/[:.]/).map((digits) => `0x${digits}`);
    const source = element('source', {}, element('address', { domain, bus, slot, function: part }));
    childOrNew(xml, 'devices').appendChild(
      element('hostdev', { mode: 'subsystem', type: 'pci', managed: 'yes' }, source),
    );
  }
}

/** Changes nothing that the guest sees, so it also suits a migrating domain, whatever its size. */
export function applyPins(xml: Element, hardware: Hardware, cpus: NodeCpus): void {
  for (const path of ['cputune/vcpupin', 'cputune/emulatorpin', 'cputune/iothreadpin', 'numatune'])
    replaceAt(xml, path);
  setAttributes(childOrNew(xml, 'vcpu'), { cpuset: undefined, placement: undefined });
  const pins = pinsOf(Number(textAt(xml, 'vcpu')), hardware, cpus);
  replaceAt(xml, 'cputune/vcpupin', ...pins.map((cpuset, vcpu) => element('vcpupin', { vcpu, cpuset })));
  if (cpus.size > 0) replaceAt(xml, 'cputune/emulatorpin', element('emulatorpin', { cpuset: allOf(cpus) }));

  const nodes = memoryNodesOf(hardware);
  if (nodes.length === 0) return;
  const nodeset = nodes.map(({ number }) => number).join(',');
  const sizes = findAll(xml, 'cpu/numa/cell').map((cell) => Number(cell.getAttribute('memory')));
  const cellsFitNodes = nodes.length > 1 && sizes.join() === nodes.map(({ memoryKib }) => memoryKib).join();
  const perCell = nodes.map(({ number }, cellid) => element('memnode', { cellid, mode: 'strict', nodeset: number }));
  xml.appendChild(
    element('numatune', {}, element('memory', { mode: 'strict', nodeset }), ...(cellsFitNodes ? perCell : [])),
  );
}

/** The host's CPUs for each vCPU. One that is not allocated yet may use any of the nodes. */
export function pinsOf(maxVcpus: number, hardware: Hardware, cpus: NodeCpus): string[] {
  const nodes = nodeOfEachVcpu(hardware);
  return Array.from({ length: cpus.size > 0 ? maxVcpus : 0 }, (_, vcpu) => cpus.get(nodes[vcpu] ?? -1) ?? allOf(cpus));
}

export function allOf(cpus: NodeCpus): string {
  return [...cpus.values()].join(',');
}

/** Empty unless all of the memory comes from NUMA nodes. */
export function memoryNodesOf({ nodes, memoryKib }: Hardware): Hardware['nodes'] {
  return sumOf(nodes, (node) => node.memoryKib) === memoryKib ? nodes.filter((node) => node.memoryKib > 0) : [];
}

/** For XML that libvirt wrote, where all sizes are in KiB. */
export function sizeOf(xml: Element): Pick<Hardware, 'vcpus' | 'memoryKib' | 'pageKib'> {
  const defaultPageKib = findAll(xml, 'memoryBacking/hugepages').length > 0 ? 2048 : undefined;
  return {
    vcpus: Number(attributeAt(xml, 'vcpu', 'current') ?? textAt(xml, 'vcpu')),
    memoryKib: Number(textAt(xml, 'memory')),
    pageKib: Number(attributeAt(xml, 'memoryBacking/hugepages/page', 'size')) || defaultPageKib,
  };
}

/** By the host's PCI address. */
export function pciDevicesOf(xml: Element): Map<string, Element> {
  const devices = findAll(xml, 'devices/hostdev').filter((device) => device.getAttribute('type') === 'pci');
  const addressOf = (device: Element): string => {
    const hex = (name: string, digits: number): string =>
      Number(attributeAt(device, 'source/address', name) ?? 0)
        .toString(16)
        .padStart(digits, '0');
    return `${hex('domain', 4)}:${hex('bus', 2)}:${hex('slot', 2)}.${hex('function', 1)}`;
  };
  return new Map(devices.map((device) => [addressOf(device), device]));
}

function nodeOfEachVcpu({ nodes }: Hardware): number[] {
  return nodes.flatMap(({ number, vcpus }) => Array<number>(vcpus).fill(number));
}

/** One for each node that gives memory. The vCPUs of any other node join the first. */
function guestCells(hardware: Hardware): Array<{ vcpus: number[]; memoryKib: number }> {
  const nodes = memoryNodesOf(hardware);
  const cells = (nodes.length > 0 ? nodes : [hardware]).map(({ memoryKib }) => ({ vcpus: [] as number[], memoryKib }));
  const vcpuNodes = nodeOfEachVcpu(hardware);
  for (let vcpu = 0; vcpu < hardware.vcpus; vcpu++)
    (cells[nodes.findIndex(({ number }) => number === vcpuNodes[vcpu])] ?? cells[0])?.vcpus.push(vcpu);
  return cells;
}
