// A small real guest: Debian's cloud kernel and BusyBox on a FAT disk. Building it needs no root and no loop device.
import { copyFile, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { cachedInstall } from '../../../deploy/local/install-cache.ts';
import { obtainProgram } from '../../../deploy/local/programs.ts';

/** Raise the number with each change to this file. */
const CACHE_NAME = 'linux-guest-1';
/** Each comes after those that it needs. Kernels differ on the first two, so one is tried twice. */
const MODULES = [
  ...[
    'virtio_ring',
    'virtio',
    'virtio_ring',
    'virtio_pci_legacy_dev',
    'virtio_pci_modern_dev',
    'virtio_pci',
    'virtio_blk',
  ],
  ...['cdrom', 'isofs', 'evdev', 'button'],
];

const INIT = `#!/busybox sh
/busybox mkdir -p /bin /dev /proc /sys /seed
/busybox --install -s /bin
mount -t devtmpfs dev /dev; mount -t proc proc /proc; mount -t sysfs sys /sys
for module in ${MODULES.join(' ')}; do insmod /$module.ko; done
mount -t iso9660 -o ro /dev/vdb /seed
# Nobody types, so any input event is the power button.
for device in /dev/input/event*; do (head -c 24 $device >/dev/null; poweroff -f) & done
count=0
while true; do
  echo "count=$((count += 1)) sectors=$(cat /sys/block/vda/size) user-data=$(cat /seed/user-data)"
  sleep 0.2
done
`;
const BOOT = 'DEFAULT linux\nLABEL linux\nKERNEL linux\nAPPEND initrd=initrd console=ttyS0 quiet cryptomgr.notests\n';

/**
 * Returns the path of a raw disk image. Five times a second the guest prints a counter, its disk's size and its seed's
 * user-data to its serial console. It powers off at the power button, and needs 256 MB.
 */
export async function obtainLinuxGuest(): Promise<string> {
  return join(await cachedInstall(CACHE_NAME, build), 'linux.raw');
}

async function build(folder: string): Promise<void> {
  const [mcopy, syslinux] = [await obtainProgram('mcopy'), await obtainProgram('syslinux')];
  const cwd = join(folder, 'work');
  await mkdir(join(cwd, 'root'), { recursive: true });
  const run = execa({ cwd, timeout: 600_000 });
  // The packages are only unpacked: installing a kernel would change how this machine boots.
  const [kernel = ''] = /linux-image-\d\S+/.exec((await run`apt-cache depends linux-image-cloud-amd64`).stdout) ?? [];
  await run`apt-get download ${kernel} busybox-static`;
  for (const file of await readdir(cwd)) if (file.endsWith('.deb')) await run`dpkg-deb --extract ${file} unpacked`;
  const unpacked = await readdir(join(cwd, 'unpacked'), { recursive: true });
  const pathOf = (pattern: RegExp): string => {
    const found = unpacked.find((path) => pattern.test(path));
    if (!found) throw new Error(`${kernel} and busybox-static have no file like ${pattern}`);
    return join(cwd, 'unpacked', found);
  };

  const busybox = pathOf(/bin\/busybox$/);
  await copyFile(busybox, join(cwd, 'root', 'busybox'));
  await writeFile(join(cwd, 'root', 'init'), INIT, { mode: 0o755 });
  // Another release's kernel may have some built in, and may compress the others, which insmod notices by itself.
  for (const path of unpacked) {
    const [, module = ''] = /^(\w+)\.ko(\.xz)?$/.exec(basename(path)) ?? [];
    if (MODULES.includes(module)) await copyFile(join(cwd, 'unpacked', path), join(cwd, 'root', `${module}.ko`));
  }
  const input = (await readdir(join(cwd, 'root'))).join('\n');
  await run({ cwd: join(cwd, 'root'), input })`${busybox} cpio -o -H newc -F ../initrd`;
  await copyFile(pathOf(/boot\/vmlinuz-/), join(cwd, 'linux'));
  await writeFile(join(cwd, 'syslinux.cfg'), BOOT);

  await run`mformat -C -i ../linux.raw -t 32 -h 64 -s 32 ::`;
  await run`${mcopy} -i ../linux.raw linux initrd syslinux.cfg ::`;
  await run`${syslinux} --install ../linux.raw`;
  await rm(cwd, { recursive: true });
}
