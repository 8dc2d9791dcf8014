// An instance's files: UID.qcow2 in the disk folder or in POOL/berth, UID.json beside a pool disk, and UID.seed.iso.
import { chmod, chown, mkdir, open, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { readNames, readText } from '@berth/compute-reporter';
import { type Label, labelSchema, type PoolShares, shortNameOf } from '../driver/driver.ts';
import { runProgram } from '../system/run-program.ts';
import { BYTES_PER_GB } from './hardware.ts';
import { type Image, inspectImage } from './images.ts';
import type { LibvirtOptions } from './libvirt-options.ts';
import { withTemporaryFiles } from './temporary-files.ts';

const POOL_FOLDER = 'berth';
const COPY_TIMEOUT_MS = 3_600_000;
const TIMEOUT_MS = 60_000;

export class Storage {
  readonly #folder: string;
  readonly #pools: LibvirtOptions['pools'];

  constructor({ diskFolder, pools }: LibvirtOptions) {
    this.#folder = resolve(diskFolder);
    this.#pools = pools;
  }

  async diskPath(uid: string, pool?: string): Promise<string> {
    if (pool === undefined) return join(this.#folder, diskName(uid));
    const mount = (await this.#pools()).get(pool);
    if (mount === undefined) throw new Error(`this host has no path for the pool ${pool}`);
    return resolve(mount, POOL_FOLDER, diskName(uid));
  }

  seedPath(uid: string): string {
    return join(this.#folder, `${uid.toLowerCase()}.seed.iso`);
  }

  isLocal(disk: string): boolean {
    return dirname(disk) === this.#folder;
  }

  async poolOf(file: string): Promise<string | undefined> {
    return [...(await this.#pools())].find(([, mount]) => file.startsWith(`${resolve(mount)}/`))?.[0];
  }

  /** Says whose a pool disk is. Without a label, no one prunes the disk. */
  async labelDisk(disk: string, label: Label | undefined): Promise<void> {
    if (this.isLocal(disk)) return;
    if (label) await publish(sidecarOf(disk), (file) => writeFile(file, JSON.stringify(label)));
    else await rm(sidecarOf(disk), { force: true });
  }

  /** A NoCloud seed. Its instance-id never changes, so cloud-init takes no restart or move for a first boot. */
  async writeSeed(label: Label, userData: string, signal: AbortSignal): Promise<void> {
    const hostname = shortNameOf(label).replace(/[._]/g, '-').replace(/^-+/, '');
    const metaData = JSON.stringify({ 'instance-id': label.uid, 'local-hostname': hostname });
    await withTemporaryFiles({ 'user-data': userData, 'meta-data': metaData }, (folder) =>
      publish(this.seedPath(label.uid), (file) => {
        const words = ['-quiet', '-output', file, '-volid', 'cidata', '-joliet', '-rock', folder];
        return runProgram('genisoimage', words, { signal, timeoutMs: TIMEOUT_MS });
      }),
    );
  }

  async removeLocalFiles(uid: string): Promise<void> {
    await removeDisk(await this.diskPath(uid));
    await removeFile(this.seedPath(uid));
  }

  async prunePools(sharesOf: (pool: string) => Promise<PoolShares>): Promise<void> {
    const errors: unknown[] = [];
    for (const [pool, mount] of await this.#pools())
      await prune(resolve(mount, POOL_FOLDER), () => sharesOf(pool)).catch((error) => errors.push(error));
    if (errors.length > 0) throw errors[0];
  }
}

export const diskName = (uid: string): string => `${uid.toLowerCase()}.qcow2`;

export function exists(path: string): Promise<boolean> {
  const whenAbsent = (error: NodeJS.ErrnoException): false => {
    if (error.code !== 'ENOENT') throw error;
    return false;
  };
  return stat(path).then(() => true, whenAbsent);
}

export async function newestOf(paths: readonly string[]): Promise<string | undefined> {
  const found: Array<{ path: string; changedAt: number }> = [];
  for (const path of paths) if (await exists(path)) found.push({ path, changedAt: (await stat(path)).mtimeMs });
  return found.sort((left, right) => right.changedAt - left.changedAt)[0]?.path;
}

export async function copyDisk({ path, format }: Image, disk: string, signal: AbortSignal): Promise<void> {
  const options = { signal, timeoutMs: COPY_TIMEOUT_MS };
  await publish(disk, (file) => runProgram('qemu-img', ['convert', '-f', format, '-O', 'qcow2', path, file], options));
}

export async function createEmptyDisk(disk: string, bytes: number, signal: AbortSignal): Promise<void> {
  const options = { signal, timeoutMs: TIMEOUT_MS };
  await publish(disk, (file) => runProgram('qemu-img', ['create', '-f', 'qcow2', file, String(bytes)], options));
}

/** For a disk that no guest has open. It takes no signal, since it is quick and changes the only copy. */
export async function growDisk(disk: string, diskGb: number | undefined): Promise<void> {
  const { bytes } = await inspectImage(disk);
  if (diskGb === undefined || bytes >= diskGb * BYTES_PER_GB) return;
  await runProgram('qemu-img', ['resize', '-f', 'qcow2', disk, `${diskGb}G`], { timeoutMs: TIMEOUT_MS });
}

/** Rejects if a guest has the disk open, here or on another host, as far as the filesystem has locks. */
export async function refuseIfInUse(disk: string): Promise<void> {
  if (await exists(disk)) await runProgram('qemu-img', ['info', '-f', 'qcow2', disk], { timeoutMs: TIMEOUT_MS });
}

/** The sidecar goes last, so that an interrupted removal is taken up again. */
export async function removeDisk(disk: string): Promise<void> {
  await removeFile(disk);
  await removeFile(sidecarOf(disk));
}

async function prune(folder: string, currentShares: () => Promise<PoolShares>): Promise<void> {
  // The files are read first: a disk that is created later has a share that the answer may not have yet.
  const labels: Label[] = [];
  for (const name of (await readNames(folder)).filter((each) => each.endsWith('.json'))) {
    const label = parseLabel(await readText(join(folder, name)));
    if (label && name === basename(sidecarOf(diskName(label.uid)))) labels.push(label);
  }
  if (labels.length === 0) return;
  const { cell, shares } = await currentShares();
  const held = new Set(shares);
  for (const label of labels)
    if (label.cell === cell && !held.has(label.uid)) await removeDisk(join(folder, diskName(label.uid)));
}

function parseLabel(text: string): Label | undefined {
  try {
    return labelSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

const sidecarOf = (disk: string): string => disk.replace(/\.qcow2$/, '.json');
const partOf = (path: string): string => `${path}.part`;

async function removeFile(path: string): Promise<void> {
  for (const file of [partOf(path), path]) await rm(file, { force: true });
}

/** The file gets its name only once it is complete, and only its owner can ever read it. */
async function publish(path: string, write: (file: string) => Promise<unknown>): Promise<void> {
  const part = partOf(path);
  await makeFolder(dirname(path));
  // A program that a killed agent left behind may still write to the old one.
  await rm(part, { force: true });
  const file = await open(part, 'wx', 0o600);
  try {
    await write(part);
    await file.sync();
    await giveToFolderOwner(part);
    await rename(part, path);
  } finally {
    await file.close();
    await rm(part, { force: true });
  }
}

/** QEMU runs as another user, who must pass through the folder to the files that libvirt gives it. */
async function makeFolder(folder: string): Promise<void> {
  if (await exists(folder)) return;
  await makeFolder(dirname(folder));
  await mkdir(folder, { recursive: true });
  await chmod(folder, 0o711);
  await giveToFolderOwner(folder);
}

/** For a libvirt that doesn't change owners itself. Only root may, and not on every filesystem. */
async function giveToFolderOwner(path: string): Promise<void> {
  const { uid, gid } = await stat(dirname(path));
  await chown(path, uid, gid).catch(() => undefined);
}
