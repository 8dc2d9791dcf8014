// Session daemons of libvirt that act as hosts. They use only sockets in a temporary folder, and loopback to migrate.
import { randomUUID } from 'node:crypto';
import { access, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { vi } from 'vitest';
import { obtainProgram } from '../../../deploy/local/programs.ts';
import type { LibvirtOptions } from '../../../services/agent/src/libvirt/libvirt-driver.ts';
import { BOOT_SECTOR_GUESTS } from './boot-sector-guests.fixture.ts';

const NOBODY = 65534;
const WAIT = { timeout: 60_000, interval: 50 };

export interface LibvirtHost {
  readonly name: string;
  /** Its guests have no network. All hosts have the same image folder, and the pools `pool1` and `pool2`. */
  readonly options: LibvirtOptions;
  /** The same for `berth agent`, apart from its name and its pools. */
  readonly flags: readonly string[];
  virsh(...words: string[]): Promise<string>;
  /** Of the QEMU processes whose domain has this UUID, or of all. It doesn't ask libvirt. */
  pidsOf(uuid?: string): Promise<number[]>;
  /** Ends every domain, and deletes its definition and its local files. */
  reset(): Promise<void>;
}

export interface LibvirtHosts {
  /** The daemons' user may write here. */
  readonly root: string;
  /** It has the `BOOT_SECTOR_GUESTS`. */
  readonly images: string;
  readonly pools: ReadonlyMap<string, string>;
  readonly hosts: readonly LibvirtHost[];
  stop(): Promise<void>;
}

export async function startLibvirtHosts(names: readonly string[]): Promise<LibvirtHosts> {
  const root = await mkdtemp(join(tmpdir(), 'berth-lv-'));
  const images = join(root, 'images');
  const pools = new Map(['pool1', 'pool2'].map((pool) => [pool, join(root, pool)]));
  for (const folder of [images, ...pools.values()]) await mkdir(folder);
  for (const [name, disk] of Object.entries(BOOT_SECTOR_GUESTS)) await writeFile(join(images, `${name}.raw`), disk);
  for (const name of names) await writeSettings(join(root, name));
  // As root, libvirtd would be the system's daemon.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) await execa('chown', ['-R', `${NOBODY}:${NOBODY}`, root]);

  const libvirtd = await obtainProgram('libvirtd');
  const daemons = names.map((name) => {
    const HOME = join(root, name);
    const env = { HOME, XDG_RUNTIME_DIR: HOME, XDG_CONFIG_HOME: `${HOME}/config`, PATH: process.env.PATH };
    return execa(libvirtd, { ...user, env, extendEnv: false, cwd: HOME, stdio: 'ignore', reject: false });
  });
  const hosts = names.map((name) => hostOf(name, root, images, pools));
  const stop = async (): Promise<void> => {
    for (const daemon of daemons) daemon.kill('SIGKILL');
    await Promise.all(daemons);
    for (const host of hosts) for (const pid of await host.pidsOf()) kill(pid);
    await rm(root, { recursive: true, force: true, maxRetries: 3 });
  };
  try {
    for (const host of hosts) {
      // Without a socket, virsh would start a daemon of its own.
      await vi.waitFor(() => access(join(root, host.name, 'libvirt', 'libvirt-sock')), WAIT);
      await vi.waitFor(() => host.virsh('capabilities'), WAIT);
    }
  } catch (error) {
    await stop();
    throw error;
  }
  return { root, images, pools, hosts, stop };
}

async function writeSettings(home: string): Promise<void> {
  const folder = join(home, 'config', 'libvirt');
  await mkdir(folder, { recursive: true });
  // libvirt refuses to migrate between hosts with one UUID.
  await writeFile(join(folder, 'libvirtd.conf'), `host_uuid = "${randomUUID()}"\n`);
  await writeFile(join(folder, 'qemu.conf'), 'stdio_handler = "file"\nmax_core = 0\n');
}

function hostOf(name: string, root: string, images: string, pools: ReadonlyMap<string, string>): LibvirtHost {
  const peerUri = `qemu+unix:///session?socket=${root}/{host}/libvirt/libvirt-sock`;
  const uri = peerUri.replace('{host}', name);
  const diskFolder = join(root, name, 'disks');
  const migrationAddress = '127.0.0.1';
  const virsh = async (...words: string[]): Promise<string> => {
    const env = { LC_ALL: 'C', LIBVIRT_AUTOSTART: '0' };
    return (await execa('virsh', ['--quiet', '--connect', uri, ...words], { env })).stdout.trim();
  };
  const pidsOf = async (uuid = ''): Promise<number[]> => {
    const folder = join(root, name, 'libvirt', 'qemu', 'run');
    const read = (file: string): Promise<string> => readFile(file, 'utf8').catch(() => '');
    const pids: number[] = [];
    for (const file of (await readdir(folder).catch(() => [])).filter((each) => each.endsWith('.pid'))) {
      const pid = Number(await read(join(folder, file)));
      const command = await read(`/proc/${pid}/cmdline`);
      if (command.includes(`-uuid\0${uuid}`) && command.includes(join(root, name))) pids.push(pid);
    }
    return pids;
  };
  const reset = async (): Promise<void> => {
    const uuids = (await virsh('list', '--all', '--uuid')).match(/\S+/g) ?? [];
    if (uuids.length > 0) await virsh(uuids.map((uuid) => `destroy ${uuid}; undefine ${uuid}`).join(';')).catch(String);
    await rm(diskFolder, { recursive: true, force: true });
  };
  const places = { uri, peerUri, migrationAddress, diskFolder, imageFolders: [images] };
  const options = { ...places, host: name, networks: ['none'], allowXml: false, pools: async () => pools };
  const flags = [
    ...['--driver', 'libvirt', '--libvirt-uri', uri, '--peer-uri', peerUri, '--migration-address', migrationAddress],
    ...['--images', images, '--disks', diskFolder, '--networks', 'none'],
  ];
  return { name, options, flags, virsh, pidsOf, reset };
}

function kill(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended by itself.
  }
}
