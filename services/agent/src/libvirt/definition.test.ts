import { mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { xmlFor } from './definition.fixture.ts';
import { parseLibvirtSpec, type Spec } from './definition.ts';
import { findImage, inspectImage } from './images.ts';
import { attributeAt, type Element, formatXml } from './xml.ts';

let root: string;
let images: string;
const define = (spec: Spec): Promise<Element> => xmlFor({ h1: { VCPU: 1, MEMORY_MB: 128 } }, spec, [images]);
const withDevice = (device: string): string => `<domain><devices>${device}</devices></domain>`;
const disk = (file: string, device = 'cdrom'): string =>
  `<disk type="file" device="${device}"><source file="${file}"/></disk>`;

beforeAll(async () => {
  root = await mkdtemp(join(tmpdir(), 'berth-images-'));
  images = join(root, 'images');
  await mkdir(join(images, 'folder'), { recursive: true });
  for (const file of ['images/debian-13.img', 'images-private']) await writeFile(join(root, file), 'disk');
  await symlink('debian-13.img', join(images, 'debian'));
  await symlink('../images-private', join(images, 'outside'));
});
afterAll(() => rm(root, { recursive: true }));

it.each(['debian-13.img', 'debian-13', 'debian'])('finds the image %s', async (name) => {
  expect(basename(await findImage(name, [join(root, 'absent'), images]))).toBe('debian-13.img');
});

it.each(['../images-private', '/debian', '..', '', '-x', 'outside', 'folder'])('finds no image %j', async (name) => {
  await expect(findImage(name, [images])).rejects.toThrow(/plain file name|no image/);
});

it('refuses a qcow2 image with a backing file, and takes a .raw file as raw whatever it holds', async () => {
  const header = Buffer.alloc(512);
  header.write('QFI\xfb', 'latin1');
  header.writeBigUInt64BE(200n, 8);
  for (const name of ['layer.img', 'layer.raw']) await writeFile(join(root, name), header);
  await expect(inspectImage(join(root, 'layer.img'))).rejects.toThrow(/depends on another file/);
  expect(await inspectImage(join(root, 'layer.raw'))).toMatchObject({ format: 'raw', bytes: 512 });
});

it.each([undefined, { image: 'a', disk: 'b' }, { image: 'a', xml: '<domain/>' }])('refuses the spec %j', (spec) => {
  expect(() => parseLibvirtSpec(spec, true)).toThrow(/can't use its spec/);
});

it("connects to the operator's first network, another of them, or none", async () => {
  const networkOf = async (network?: string): Promise<string | undefined> =>
    attributeAt(await define({ image: 'debian', network }), 'devices/interface/source', 'network');
  expect([await networkOf(), await networkOf('lab'), await networkOf('none')]).toEqual(['default', 'lab', undefined]);
  await expect(networkOf('storage')).rejects.toThrow(/not one of this host's: default, lab/);
});

it("makes an image read-only in a caller's XML, and leaves out what the agent sets", async () => {
  const own = '<name>mine</name><!-- mine --><metadata><mine/></metadata><vcpu cpuset="mine">9</vcpu>';
  const text = formatXml(await define({ xml: `<domain>${own}<devices>${disk('debian')}</devices></domain>` }));
  expect(text).toMatch(/<readonly\/><source file="[^"]+debian-13.img"\/><driver name="qemu" type="raw"\/>/);
  expect(text).not.toContain('mine');
});

it.each([
  '<!DOCTYPE domain><domain/>',
  '<domain><title>&name;</title></domain>',
  '<network/>',
  '<domain xmlns:qemu="http://libvirt.org/schemas/domain/qemu/1.0"><qemu:commandline/></domain>',
  '<domain><seclabel type="none"/></domain>',
  '<domain><os><kernel>file</kernel></os></domain>',
  '<domain><os><type machine="q35,option=1">hvm</type></os></domain>',
  '<domain constructor="x"/>',
  ...[
    '<emulator>program</emulator>',
    '<graphics type="vnc"/>',
    '<hostdev type="pci"/>',
    '<filesystem/>',
    '<serial type="tcp"/>',
    '<serial type="pty"><log file="log"/></serial>',
    '<interface type="bridge"/>',
    '<interface><source network="default"/></interface>',
    '<interface type="network"><source network="storage"/></interface>',
    '<disk type="block"/>',
    '<disk type="file"><source file="debian"/><backingStore/></disk>',
    disk('../images-private'),
    disk('outside'),
    disk('debian', 'disk').repeat(2),
  ].map(withDevice),
])("refuses a caller's %s", async (xml) => {
  await expect(define({ xml })).rejects.toThrow(/can't use its xml|not one of|plain file name|no image|only one disk/);
});
