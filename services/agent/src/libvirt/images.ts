import { open, realpath, stat } from 'node:fs/promises';
import { extname, join, sep } from 'node:path';

const PLAIN_NAME = /^\w[\w.+-]{0,199}$/;
const EXTENSIONS = ['', '.qcow2', '.img', '.raw'];
const QCOW2_MAGIC = 0x514649fb;
const QCOW2_EXTERNAL_DATA = 4n;

export interface Image {
  readonly path: string;
  readonly format: 'qcow2' | 'raw';
  /** The size that a guest sees. */
  readonly bytes: number;
}

/** The real path of the image with this plain name. A link may lead to another file in the folders, but not out. */
export async function findImage(name: string, folders: readonly string[]): Promise<string> {
  if (!PLAIN_NAME.test(name)) throw new Error(`an image must be a plain file name, not ${JSON.stringify(name)}`);
  const resolved = (path: string): Promise<string | undefined> => realpath(path).catch(() => undefined);
  const roots = (await Promise.all(folders.map(resolved))).filter((root) => root !== undefined);
  for (const candidate of roots.flatMap((root) => EXTENSIONS.map((extension) => join(root, name + extension)))) {
    const path = await resolved(candidate);
    if (path && roots.some((root) => path.startsWith(root + sep)) && (await stat(path)).isFile()) return path;
  }
  throw new Error(`there is no image ${name} in this host's image folders`);
}

/** Reads the header itself, because qemu-img would also accept other formats, and open the files that those name. */
export async function inspectImage(path: string): Promise<Image> {
  const file = await open(path);
  try {
    const { buffer: header } = await file.read(Buffer.alloc(80), 0, 80, 0);
    // Some distributions publish qcow2 files as `.img`.
    const isQcow2 = extname(path) !== '.raw' && header.readUInt32BE(0) === QCOW2_MAGIC;
    if (!isQcow2 && extname(path) === '.qcow2') throw new Error(`${path} is not in the qcow2 format`);
    if (!isQcow2) return { path, format: 'raw', bytes: (await file.stat()).size };
    const hasExternalData = header.readUInt32BE(4) > 2 && (header.readBigUInt64BE(72) & QCOW2_EXTERNAL_DATA) > 0n;
    if (header.readBigUInt64BE(8) > 0n || hasExternalData) throw new Error(`${path} depends on another file`);
    return { path, format: 'qcow2', bytes: Number(header.readBigUInt64BE(24)) };
  } finally {
    await file.close();
  }
}
