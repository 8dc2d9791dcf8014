import { type Allocations, MILLI_PER_GPU, type Resources } from '@berth/api';
import { sumOf } from '@berth/base';
import { readNames } from '@berth/compute-reporter';
import type { AdoptableInstance, Label } from '../driver/driver.ts';
import { type Domain, isOff } from './domain.ts';
import { capacitiesOf, rootDiskOf } from './domain-disks.ts';
import { BYTES_PER_GB, memoryAmounts, parseSet, readNodeCpus } from './hardware.ts';
import { pciDevicesOf, sizeOf } from './hardware-xml.ts';
import type { LibvirtOptions } from './libvirt-options.ts';
import type { LocalHost } from './local-host.ts';
import { relabel } from './update.ts';
import { type Element, findAll } from './xml.ts';

export async function listAdoptable(host: LocalHost): Promise<AdoptableInstance[]> {
  const found: AdoptableInstance[] = [];
  for (const domain of (await host.virsh.domains()).filter((each) => !isOff(each))) {
    const { name, label, uuid } = domain;
    const allocations = await allocationsOf(host, domain);
    found.push({ name, label, allocations, setLabel: (next) => setLabel(host, uuid, next) });
  }
  return found;
}

/** A domain's vCPUs, memory and GPUs. What it has not pinned is spread evenly over the reported NUMA nodes. */
async function computeAllocationsOf(xml: Element, options: LibvirtOptions): Promise<Record<string, Resources>> {
  const { host, hasProvider = () => false, sysfsRoot = '/sys' } = options;
  const nodes = (await readNames(`${sysfsRoot}/devices/system/node`))
    .map((name) => ({ number: Number(/^node(\d+)$/.exec(name)?.[1]) }))
    .filter(({ number }) => number >= 0 && hasProvider(`${host}/numa${number}`));
  const cpus = await readNodeCpus(nodes, sysfsRoot);
  const all = [...cpus.keys()];
  const setAt = (paths: string[], name: string): number[] =>
    paths.flatMap((path) => findAll(xml, path)).flatMap((each) => parseSet(each.getAttribute(name) ?? ''));
  const pinned = setAt(['vcpu', 'cputune/vcpupin'], 'cpuset');
  const bound = setAt(['numatune/memory', 'numatune/memnode'], 'nodeset');
  const cpuNodes = all.filter((node) => parseSet(cpus.get(node) ?? '').some((cpu) => pinned.includes(cpu)));
  const memoryNodes = all.filter((node) => bound.includes(node));

  const allocations: Record<string, Resources> = {};
  const spread = (amounts: Resources, ...choices: number[][]): void => {
    const providers = choices.find(({ length }) => length > 0)?.map((node) => `${host}/numa${node}`) ?? [host];
    for (const [resourceClass, total] of Object.entries(amounts)) {
      for (const [index, provider] of providers.entries()) {
        const share = Math.ceil((total - index) / providers.length);
        if (share > 0) allocations[provider] = { ...allocations[provider], [resourceClass]: share };
      }
    }
  };
  const { vcpus, memoryKib, pageKib } = sizeOf(xml);
  spread({ VCPU: vcpus }, cpuNodes, memoryNodes, all);
  spread(memoryAmounts(memoryKib, pageKib), memoryNodes, cpuNodes, all);
  for (const gpu of [...pciDevicesOf(xml).keys()].map((address) => `${host}/gpu-${address}`))
    if (hasProvider(gpu)) allocations[gpu] = { GPU_MILLI: MILLI_PER_GPU };
  return allocations;
}

async function allocationsOf({ virsh, storage, options }: LocalHost, domain: Domain): Promise<Allocations> {
  const allocations = await computeAllocationsOf(domain.xml, options);
  const diskGb = Math.ceil(sumOf(await capacitiesOf(virsh, domain), (bytes) => bytes) / BYTES_PER_GB);
  // A disk that an agent made in a pool needs a share there, or it would be pruned.
  const made = rootDiskOf(domain.xml)?.file;
  const provider = (made && !storage.isLocal(made) && (await storage.poolOf(made))) || options.host;
  return diskGb > 0 ? { ...allocations, [provider]: { ...allocations[provider], DISK_GB: diskGb } } : allocations;
}

async function setLabel(host: LocalHost, uuid: string, label: Label | undefined): Promise<void> {
  const { virsh } = host;
  const domain = await virsh.domain(uuid);
  if (!domain) throw new Error(`the domain ${uuid} is gone`);
  // A domain without a definition would vanish at its first stop.
  if (label && (await virsh.uuids('--transient')).includes(uuid)) await virsh.define(await virsh.xmlOf(uuid));
  await relabel(host, domain, label);
  // After a reboot, only the cell knows whether it may still run here.
  if (label) await virsh.run(['autostart', uuid, '--disable']);
}
