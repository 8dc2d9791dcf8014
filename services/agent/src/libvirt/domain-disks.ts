import { basename } from 'node:path';
import { sumOf } from '@berth/base';
import type { Domain } from './domain.ts';
import { BYTES_PER_GB } from './hardware.ts';
import { diskName } from './storage.ts';
import type { Virsh } from './virsh.ts';
import { attributeAt, type Element, findAll, textAt } from './xml.ts';

export interface DomainDisk {
  /** Its name in the domain, such as `vda`. */
  readonly target: string;
  readonly file?: string;
}

export function writableDisksOf(xml: Element): DomainDisk[] {
  return findAll(xml, 'devices/disk')
    .filter((disk) => disk.getAttribute('device') === 'disk' && findAll(disk, 'readonly').length === 0)
    .map((disk) => ({ target: attributeAt(disk, 'target', 'dev') ?? '', file: attributeAt(disk, 'source', 'file') }));
}

/** The disk that the agent made for this domain. */
export function rootDiskOf(xml: Element): Required<DomainDisk> | undefined {
  const name = diskName(textAt(xml, 'uuid'));
  return writableDisksOf(xml).find((disk): disk is Required<DomainDisk> => basename(disk.file ?? '') === name);
}

/** Points the disk with that file name, if there is one, at this path. Returns whether there is. */
export function relocateDisk(xml: Element, path: string): boolean {
  const sources = findAll(xml, 'devices/disk/source');
  const source = sources.find((each) => basename(each.getAttribute('file') ?? '') === basename(path));
  source?.setAttribute('file', path);
  return source !== undefined;
}

/** In bytes, in the order of `writableDisksOf`. */
export function capacitiesOf(virsh: Virsh, domain: Domain): Promise<number[]> {
  return Promise.all(writableDisksOf(domain.xml).map(({ target }) => virsh.capacityOf(domain, target)));
}

/** The function gives what the disks lack of `diskGb` to the first, while it runs. None ever shrinks. */
export async function planGrowth(virsh: Virsh, domain: Domain, diskGb?: number): Promise<() => Promise<void>> {
  const [first] = writableDisksOf(domain.xml);
  if (diskGb === undefined || !first) return async () => undefined;
  const capacities = await capacitiesOf(virsh, domain);
  const total = sumOf(capacities, (bytes) => bytes);
  const bytes = (capacities[0] ?? 0) + diskGb * BYTES_PER_GB - total;
  return async () => {
    if (total >= diskGb * BYTES_PER_GB) return;
    await virsh.run(['blockresize', domain.uuid, '--path', first.target, '--size', `${bytes}B`]);
  };
}
