// A caller's own XML is copied element by element, so that libvirt sees nothing but what is listed here.
import { childrenOf, type Element, element, parseXml } from './xml.ts';

const WORD = /^[\w.+-]*$/;
const ANY = /^/;

/** By path: each attribute's allowed values, and under `text` those of the element's text. */
const ALLOWED: Readonly<Record<string, Readonly<Record<string, RegExp>>>> = {
  '': { type: WORD },
  '/os': {},
  '/os/type': { arch: /^x86_64$/, machine: /^(pc|q35)[\w.-]*$/, text: /^hvm$/ },
  '/os/boot': { dev: WORD },
  '/features': {},
  '/features/acpi': {},
  '/features/apic': {},
  '/features/pae': {},
  '/features/vmport': { state: WORD },
  '/features/hyperv': {},
  '/features/hyperv/relaxed': { state: WORD },
  '/features/hyperv/vapic': { state: WORD },
  '/features/hyperv/spinlocks': { state: WORD, retries: WORD },
  '/features/kvm': {},
  '/features/kvm/hidden': { state: WORD },
  '/cpu': { mode: WORD, match: WORD, check: WORD, migratable: WORD },
  '/cpu/model': { fallback: WORD, text: WORD },
  '/cpu/feature': { policy: WORD, name: WORD },
  '/clock': { offset: /^(utc|localtime)$/ },
  '/clock/timer': { name: WORD, tickpolicy: WORD, present: WORD },
  '/on_reboot': { text: /^(restart|destroy)$/ },
  '/devices': {},
  '/devices/disk': { type: /^file$/, device: /^(disk|cdrom)$/ },
  '/devices/disk/source': { file: ANY },
  '/devices/disk/target': { dev: WORD, bus: /^(virtio|sata|scsi|ide|usb)$/ },
  '/devices/disk/readonly': {},
  '/devices/disk/boot': { order: WORD },
  '/devices/disk/serial': { text: WORD },
  '/devices/controller': { type: /^(usb|sata|scsi|ide|virtio-serial)$/, index: WORD, model: WORD },
  '/devices/interface': { type: /^network$/ },
  '/devices/interface/source': { network: ANY },
  '/devices/interface/model': { type: /^(virtio|e1000|e1000e|rtl8139)$/ },
  '/devices/interface/boot': { order: WORD },
  '/devices/serial': { type: /^pty$/ },
  '/devices/serial/target': { port: WORD },
  '/devices/console': { type: /^pty$/ },
  '/devices/console/target': { type: /^(serial|virtio)$/, port: WORD },
  '/devices/input': { type: /^(tablet|mouse|keyboard)$/, bus: WORD },
  '/devices/video': {},
  '/devices/video/model': { type: /^(vga|bochs|virtio|none)$/ },
  '/devices/memballoon': { model: WORD },
  '/devices/panic': { model: WORD },
};

/** The agent writes these itself or has no use for them, so the caller's are left out. */
const REPLACED = new Set([
  ...['/name', '/uuid', '/metadata', '/on_poweroff', '/on_crash', '/devices/disk/driver', '/devices/interface/mac'],
  ...['/vcpu', '/vcpus', '/cputune', '/cpu/topology', '/cpu/numa', '/numatune'],
  ...['/title', '/description'],
  ...['/memory', '/currentMemory', '/maxMemory', '/memoryBacking'],
]);

/** The files and networks that it names are still to be checked. */
export function parseCallerXml(text: string): Element {
  try {
    const root = parseXml(text);
    if (root.tagName !== 'domain') throw new Error('it must be a <domain>');
    return copyAllowed(root, '');
  } catch (error) {
    throw new Error(`the libvirt driver can't use its xml: ${(error as Error).message}`);
  }
}

function copyAllowed(source: Element, path: string): Element {
  const rules = ALLOWED[path];
  if (!rules) throw new Error(`domain${path} is not allowed`);
  const checked = (name: string, value: string): string => {
    if (Object.hasOwn(rules, name) && rules[name]?.test(value)) return value;
    throw new Error(`${name}=${JSON.stringify(value)} is not allowed in domain${path}`);
  };
  const attributes = Object.fromEntries([...source.attributes].map(({ name, value }) => [name, checked(name, value)]));
  // libvirt's default type may be another than the allowed one.
  if (rules.type && path !== '') checked('type', attributes.type ?? '');
  const children = childrenOf(source)
    .filter(({ tagName }) => !REPLACED.has(`${path}/${tagName}`))
    .map((child) => copyAllowed(child, `${path}/${child.tagName}`));
  const text = rules.text ? [checked('text', source.textContent?.trim() ?? '')] : [];
  return element(source.tagName, attributes, ...children, ...text);
}
