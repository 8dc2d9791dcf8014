import { isDeepStrictEqual } from 'node:util';
import type { Label } from '../driver/driver.ts';
import { type Domain, isCreatedFor } from './domain.ts';
import { planGrowth, rootDiskOf } from './domain-disks.ts';
import { type Hardware, hardwareOf, KIB_PER_MB, parseSet, readNodeCpus } from './hardware.ts';
import { allOf, memoryNodesOf, pinsOf, sizeOf } from './hardware-xml.ts';
import type { LocalHost } from './local-host.ts';
import { keptDefinition } from './start.ts';
import { withTemporaryFiles } from './temporary-files.ts';
import { attributeAt, element, findAll, formatXml, textAt } from './xml.ts';

/** Linux takes new memory only in whole blocks of this size. */
const MEMORY_BLOCK_KIB = 128 * KIB_PER_MB;

/** Resolves to false if the new allocations take a restart. The label changes last, when all else has. */
export async function updateDomain(host: LocalHost, domain: Domain, current: Label, label: Label): Promise<boolean> {
  const [former, wanted] = [hardwareOf(current), hardwareOf(label)];
  const grow = former.diskGb === wanted.diskGb ? undefined : await planGrowth(host.virsh, domain, wanted.diskGb);
  if (isCreatedFor(label, domain) && former.pool !== wanted.pool) return false;
  const needsResize = !isDeepStrictEqual({ ...former, diskGb: wanted.diskGb, pool: wanted.pool }, wanted);
  if (needsResize && !(isDeepStrictEqual(former.gpus, wanted.gpus) && canResize(domain, wanted))) return false;
  try {
    if (needsResize) await resize(host, domain, wanted);
  } catch (error) {
    host.context.signal.throwIfAborted();
    host.context.logger.info({ err: error, domain: domain.name }, 'a live resize failed, so it takes a restart');
    return false;
  }
  await grow?.();
  if (domain.mark) await host.virsh.store(domain, 'mark', undefined);
  await relabel(host, domain, label);
  return true;
}

export async function relabel({ virsh, storage }: LocalHost, domain: Domain, label: Label | undefined): Promise<void> {
  const disk = rootDiskOf(domain.xml)?.file;
  const isOwner = (each?: Label): boolean => each !== undefined && isCreatedFor(each, domain);
  if (disk && (isOwner(label) || isOwner(domain.label)))
    await storage.labelDisk(disk, isOwner(label) ? label : undefined);
  await virsh.store(domain, 'label', label);
}

/** Taking vCPUs or memory away needs the guest's help, and libvirt doesn't move memory that is bound to nodes. */
function canResize({ xml }: Domain, wanted: Hardware): boolean {
  const { vcpus, memoryKib, pageKib } = sizeOf(xml);
  const addedKib = wanted.memoryKib - memoryKib;
  const boundTo = parseSet(attributeAt(xml, 'numatune/memory', 'nodeset') ?? '');
  return (
    findAll(xml, 'cpu/numa/cell').length <= 1 &&
    isDeepStrictEqual(
      boundTo,
      memoryNodesOf(wanted).map(({ number }) => number),
    ) &&
    wanted.pageKib === pageKib &&
    wanted.vcpus >= vcpus &&
    wanted.vcpus <= Number(textAt(xml, 'vcpu')) &&
    (addedKib === 0 ||
      (addedKib > 0 && addedKib % MEMORY_BLOCK_KIB === 0 && wanted.memoryKib <= Number(textAt(xml, 'maxMemory'))))
  );
}

async function resize(host: LocalHost, domain: Domain, wanted: Hardware): Promise<void> {
  const { virsh, options } = host;
  const { uuid, xml } = domain;
  const { vcpus, memoryKib } = sizeOf(xml);
  if (wanted.vcpus > vcpus) await virsh.run(['setvcpus', uuid, String(wanted.vcpus), '--live']);
  if (wanted.memoryKib > memoryKib) {
    const size = element('size', { unit: 'KiB' }, String(wanted.memoryKib - memoryKib));
    const dimm = formatXml(element('memory', { model: 'dimm' }, element('target', {}, size, element('node', {}, '0'))));
    await withTemporaryFiles({ dimm }, (folder) => virsh.run(['attach-device', uuid, `${folder}/dimm`, '--live']));
  }

  const cpus = await readNodeCpus(wanted.nodes, options.sysfsRoot);
  for (const [vcpu, list] of pinsOf(wanted.vcpus, wanted, cpus).entries())
    await virsh.run(['vcpupin', uuid, '--vcpu', String(vcpu), '--cpulist', list, '--live']);
  if (cpus.size > 0) await virsh.run(['emulatorpin', uuid, '--cpulist', allOf(cpus), '--live']);

  const now = sizeOf(await virsh.xmlOf(uuid));
  if (now.vcpus !== wanted.vcpus || now.memoryKib !== wanted.memoryKib) throw new Error('its size has not changed');
  await virsh.define(await keptDefinition(host, domain, wanted));
}
