// Turns a spec into a domain's XML, all but its hardware and its label.
import { createHash } from 'node:crypto';
import { z } from 'zod';
import { parseSpec } from '../driver/driver.ts';
import { parseCallerXml } from './caller-xml.ts';
import { findImage } from './images.ts';
import type { LibvirtOptions } from './libvirt-options.ts';
import { attributeAt, childOrNew, type Element, element, findAll, replaceAt } from './xml.ts';

const imageSpec = z.strictObject({
  image: z.string(),
  cloudInit: z.string().optional(),
  network: z.string().optional(),
});
const xmlSpec = z.strictObject({ xml: z.string() });
export type Spec = z.output<typeof imageSpec> | z.output<typeof xmlSpec>;

export interface DomainIdentity {
  readonly name: string;
  readonly uuid: string;
  readonly type: 'kvm' | 'qemu';
  readonly diskPath: string;
  readonly seedPath: string;
}

export interface Definition {
  readonly xml: Element;
  /** The name of the image that a new root disk is a copy of. */
  readonly image?: string;
}

type Policy = Pick<LibvirtOptions, 'imageFolders' | 'networks'>;

export function parseLibvirtSpec(spec: unknown, allowXml: boolean): Spec {
  if (typeof spec !== 'object' || spec === null || !('xml' in spec)) return parseSpec(imageSpec, spec, 'libvirt');
  if (!allowXml) throw new Error("this host's agent takes no xml in a spec: it runs without --allow-xml");
  return parseSpec(xmlSpec, spec, 'libvirt');
}

export function cloudInitOf(spec: Spec): string | undefined {
  return 'image' in spec ? spec.cloudInit : undefined;
}

export async function definitionOf(spec: Spec, identity: DomainIdentity, policy: Policy): Promise<Definition> {
  const xml = 'xml' in spec ? parseCallerXml(spec.xml) : standardXml(spec, policy);
  const { name, uuid, type } = identity;
  xml.setAttribute('type', type);
  for (const [key, text] of Object.entries({ name, uuid, on_poweroff: 'destroy', on_crash: 'destroy' }))
    xml.appendChild(element(key, {}, text));
  if (findAll(xml, 'cpu').length === 0) xml.appendChild(migratableCpu(type));
  connectInterfaces(xml, uuid, policy.networks);
  const image = await connectDisks(xml, identity.diskPath, policy.imageFolders);
  if (cloudInitOf(spec) !== undefined) {
    const seed = virtioDisk(identity.seedPath, 'vdb', element('readonly'), diskDriver('raw'));
    childOrNew(xml, 'devices').appendChild(seed);
  }
  return { xml, image };
}

function standardXml({ image, network: wanted }: z.output<typeof imageSpec>, { networks }: Policy): Element {
  const network = wanted ?? networks[0] ?? 'none';
  const card = [element('source', { network }), element('model', { type: 'virtio' })];
  const devices = [
    virtioDisk(image, 'vda'),
    ...(network === 'none' ? [] : [element('interface', { type: 'network' }, ...card)]),
    element('serial', { type: 'pty' }),
    // Some images' boot loaders restart for ever without a display adapter.
    element('video', {}, element('model', { type: 'vga' })),
    element('controller', { type: 'usb', model: 'none' }),
    element('rng', { model: 'virtio' }, element('backend', { model: 'random' }, '/dev/urandom')),
    element('panic', { model: 'isa' }),
  ];
  return element(
    'domain',
    {},
    element('os', {}, element('type', { arch: 'x86_64', machine: 'q35' }, 'hvm'), element('boot', { dev: 'hd' })),
    element('features', {}, element('acpi'), element('apic')),
    element('devices', {}, ...devices),
  );
}

function migratableCpu(type: DomainIdentity['type']): Element {
  if (type === 'kvm') return element('cpu', { mode: 'host-model' });
  return element('cpu', { mode: 'custom', check: 'none' }, element('model', {}, 'qemu64'));
}

function connectInterfaces(xml: Element, uuid: string, networks: readonly string[]): void {
  for (const [index, card] of findAll(xml, 'devices/interface').entries()) {
    const network = attributeAt(card, 'source', 'network') ?? '';
    if (!networks.includes(network))
      throw new Error(`the network ${JSON.stringify(network)} is not one of this host's: ${networks.join(', ')}`);
    replaceAt(card, 'source', element('source', { network }));
    // 52 marks a local address. The other 40 bits make a collision unlikely in a large network too.
    const bytes = createHash('sha256').update(`${uuid}/${index}`).digest('hex').slice(0, 10);
    card.appendChild(element('mac', { address: `52${bytes.replace(/../g, ':$&')}` }));
  }
}

/** The one disk that the guest may write to becomes its own copy. Returns the name of that one's image. */
async function connectDisks(xml: Element, diskPath: string, folders: readonly string[]): Promise<string | undefined> {
  let rootImage: string | undefined;
  for (const disk of findAll(xml, 'devices/disk')) {
    const image = attributeAt(disk, 'source', 'file') ?? '';
    const isReadOnly = disk.getAttribute('device') === 'cdrom' || findAll(disk, 'readonly').length > 0;
    if (isReadOnly) replaceAt(disk, 'readonly', element('readonly'));
    else if (rootImage === undefined) rootImage = image;
    else throw new Error('a virtual machine may have only one disk that is not read-only');
    replaceAt(disk, 'source', element('source', { file: isReadOnly ? await findImage(image, folders) : diskPath }));
    disk.appendChild(diskDriver(isReadOnly ? 'raw' : 'qcow2'));
  }
  return rootImage;
}

function virtioDisk(file: string, dev: string, ...more: Element[]): Element {
  const ends = [element('source', { file }), element('target', { dev, bus: 'virtio' })];
  return element('disk', { type: 'file', device: 'disk' }, ...ends, ...more);
}

function diskDriver(type: 'qcow2' | 'raw'): Element {
  return element('driver', { name: 'qemu', type, discard: type === 'qcow2' ? 'unmap' : undefined });
}
