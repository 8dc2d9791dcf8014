import { isDeepStrictEqual } from 'node:util';
import type { AssignedInstance, Label } from '../driver/driver.ts';
import { cloudInitOf, type Definition, definitionOf, parseLibvirtSpec, type Spec } from './definition.ts';
import { type Domain, isCreatedFor, isOff, nameFor } from './domain.ts';
import { planGrowth, relocateDisk, rootDiskOf } from './domain-disks.ts';
import { BYTES_PER_GB, type Hardware, hardwareOf, readNodeCpus } from './hardware.ts';
import { applyHardware } from './hardware-xml.ts';
import { findImage, type Image, inspectImage } from './images.ts';
import type { LocalHost } from './local-host.ts';
import { type Mark, writeMetadata } from './metadata.ts';
import { copyDisk, growDisk, newestOf, refuseIfInUse, removeDisk } from './storage.ts';
import { type Element, findAll, parseXml } from './xml.ts';

/** libvirt gives a large guest's memory and devices to QEMU before it answers. */
const START_TIMEOUT_MS = 600_000;
/** Until it runs, libvirt remembers why it was last shut off, which must not read as `finished`. */
const NOT_STARTED: Mark = { kind: 'stopping', until: 0 };

/** The instance's own domain on this host, with its label or released by it. */
export function domainOf({ uid }: Label, domains: readonly Domain[]): Domain | undefined {
  const isReleased = (domain: Domain): boolean =>
    !domain.label && isOff(domain) && domain.mark?.kind === 'released' && domain.mark.uid === uid;
  return domains.find(({ label }) => label?.uid === uid) ?? domains.find(isReleased);
}

/** A definition would replace any domain that has the same name and UUID. */
export function refuseCollision(uuid: string, name: string, others: readonly Domain[]): void {
  const other = others.find((domain) => domain.uuid === uuid || domain.name === name);
  if (other) throw new Error(`the domain ${other.name} has its name or its UUID, and is not this instance's`);
}

/** Starts a new domain, or the `kept` one, which must be off. */
export async function startDomain(host: LocalHost, instance: AssignedInstance, kept?: Domain): Promise<void> {
  const { virsh } = host;
  const hardware = hardwareOf(instance.label);
  const uuid = kept?.uuid ?? instance.label.uid.toLowerCase();
  if (kept?.mark?.kind === 'arriving' && kept.mark.copy) await removeDisk(kept.mark.copy);

  let grow: (() => Promise<void>) | undefined;
  if (kept && !isCreatedFor(instance.label, kept)) {
    grow = await planGrowth(virsh, kept, hardware.diskGb);
    const xml = await keptDefinition(host, kept, hardware);
    writeMetadata(xml, { label: instance.label, mark: NOT_STARTED });
    await virsh.define(xml);
  } else await defineWithFiles(host, instance, hardware, kept);

  // A saved state would bring back the old label and size, and memory that no longer matches a pool disk.
  await virsh.run(['start', uuid, '--force-boot'], START_TIMEOUT_MS);
  if (kept) await virsh.store({ ...kept, state: 'running' }, 'mark', undefined);
  await grow?.();
}

/** The domain's definition, with this hardware. If that is what it had, an adopted domain's own tuning stays. */
export async function keptDefinition(host: LocalHost, kept: Domain, hardware: Hardware): Promise<Element> {
  const xml = await host.virsh.xmlOf(kept.uuid, '--inactive');
  const former = kept.label && hardwareOf(kept.label);
  const withoutDisk = (each?: Hardware): unknown => ({ ...each, diskGb: undefined, pool: undefined });
  if (!isDeepStrictEqual(withoutDisk(former), withoutDisk(hardware)))
    applyHardware(xml, hardware, await readNodeCpus(hardware.nodes, host.options.sysfsRoot), former?.gpus ?? []);
  return xml;
}

async function defineWithFiles(
  host: LocalHost,
  instance: AssignedInstance,
  hardware: Hardware,
  kept?: Domain,
): Promise<void> {
  const { virsh, storage, options, context } = host;
  const { label } = instance;
  const disk = await storage.diskPath(label.uid, hardware.pool);
  // A domain that another cell created has no spec in the cell that adopted it.
  const spec = kept && !instance.spec ? undefined : parseLibvirtSpec(instance.spec, options.allowXml);
  const { xml, image }: Definition = spec
    ? await newDefinition(host, label, spec, disk, kept)
    : { xml: await keptDefinition(host, kept as Domain, hardware) };
  const hasDisk = relocateDisk(xml, disk);
  const source = hasDisk ? await sourceOfDisk(host, disk, hardware, image, kept) : undefined;
  writeMetadata(xml, { label, mark: kept && NOT_STARTED });

  // A new domain is defined before its files exist, so that `list` shows all that a crash leaves behind. A kept one is
  // defined after, so that it names its old disk until the copy is complete.
  if (!kept) await virsh.define(xml);
  if (source) {
    await storage.labelDisk(disk, label);
    await refuseIfInUse(disk);
    if (source.path !== disk) await copyDisk(source, disk, context.signal);
    await growDisk(disk, hardware.diskGb);
  }
  const userData = spec && cloudInitOf(spec);
  if (userData !== undefined) await storage.writeSeed(label, userData, context.signal);
  if (kept) await virsh.define(xml);
  if (kept && hasDisk && !storage.isLocal(disk)) await removeDisk(await storage.diskPath(label.uid));
}

async function newDefinition(
  host: LocalHost,
  label: Label,
  spec: Spec,
  diskPath: string,
  kept?: Domain,
): Promise<Definition> {
  const { virsh, storage, options } = host;
  const hardware = hardwareOf(label);
  const guests = findAll(parseXml(await virsh.run(['capabilities'])), 'guest/arch');
  const types = guests.filter((arch) => arch.getAttribute('name') === 'x86_64').flatMap((x) => findAll(x, 'domain'));
  const type = types.some((each) => each.getAttribute('type') === 'kvm') ? 'kvm' : 'qemu';
  const names = { name: nameFor(label, kept), uuid: label.uid.toLowerCase() };
  const definition = await definitionOf(
    spec,
    { ...names, type, diskPath, seedPath: storage.seedPath(label.uid) },
    options,
  );
  applyHardware(definition.xml, hardware, await readNodeCpus(hardware.nodes, options.sysfsRoot), []);
  return definition;
}

/** The kept domain's disk or one in the new place may be left from an earlier stay, so the newer of the two counts. */
async function sourceOfDisk(
  host: LocalHost,
  disk: string,
  { diskGb }: Hardware,
  image?: string,
  kept?: Domain,
): Promise<Image> {
  const former = kept && rootDiskOf(kept.xml)?.file;
  const path = await newestOf(former ? [former, disk] : [disk]);
  if (!path && image === undefined) throw new Error('its disk is gone, and it has no spec to make another from');
  const source = await inspectImage(path ?? (await findImage(image ?? '', host.options.imageFolders)));
  const neededGb = Math.ceil(source.bytes / BYTES_PER_GB);
  if (!path && diskGb !== undefined && neededGb > diskGb)
    throw new Error(`the image ${image} takes ${neededGb} GB, which is more than its ${diskGb} DISK_GB`);
  return source;
}
