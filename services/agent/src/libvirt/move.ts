// A live migration, which the destination pulls.
import { isIPv6 } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import type { Allocations } from '@berth/api';
import { Notifier } from '@berth/base';
import type { AssignedInstance, Label } from '../driver/driver.ts';
import { cloudInitOf, parseLibvirtSpec } from './definition.ts';
import { type Domain, isCreatedFor, isOff } from './domain.ts';
import { relocateDisk, rootDiskOf, writableDisksOf } from './domain-disks.ts';
import { type Hardware, hardwareOf, memoryAmounts, readNodeCpus } from './hardware.ts';
import { applyPins, sizeOf } from './hardware-xml.ts';
import type { LocalHost } from './local-host.ts';
import { type Mark, writeMetadata } from './metadata.ts';
import { domainOf, refuseCollision } from './start.ts';
import { removeDomain } from './stop.ts';
import { createEmptyDisk, exists, refuseIfInUse } from './storage.ts';
import { withTemporaryFiles } from './temporary-files.ts';
import { Virsh } from './virsh.ts';
import { type Element, findAll, formatXml } from './xml.ts';

const HOST_NAME = /^[a-z\d][\w.-]*$/i;
const MIGRATION_TIMEOUT_MS = 12 * 3_600_000;
const CANCEL_INTERVAL_MS = 200;
/** After that, a source that doesn't answer is left to notice the closed connection. */
const CANCEL_TIMEOUT_MS = 30_000;

interface Migration {
  readonly sourceUri: string;
  readonly domain: Domain;
  readonly label: Label;
  readonly live: Element;
  readonly persistent: Element;
  /** This host has no definition of it yet. */
  readonly isNew: boolean;
  /** Where this host finds the disk that the agent made. */
  readonly disk?: string;
  readonly copy?: { readonly path: string; readonly target: string; readonly bytes: number };
}

export async function pullDomain(host: LocalHost, instance: AssignedInstance, from: string): Promise<void> {
  const { virsh, storage, options, context } = host;
  const migration = await planMigration(host, instance, from);
  const { domain, label, live, persistent, disk, copy } = migration;
  const needsSeed = isCreatedFor(label, domain) && relocateDisk(live, storage.seedPath(label.uid));
  if (needsSeed) relocateDisk(persistent, storage.seedPath(label.uid));
  const userData = needsSeed && instance.spec ? cloudInitOf(parseLibvirtSpec(instance.spec, options.allowXml)) : '';

  // This definition lets `list` show what a crash leaves behind. A complete migration replaces it, and so its mark.
  const mark: Mark = { kind: 'arriving', copy: copy?.path, isNew: migration.isNew };
  for (const xml of [live, persistent]) writeMetadata(xml, { label, mark });
  try {
    await virsh.define(persistent);
    writeMetadata(persistent, { label });
    if (needsSeed) await storage.writeSeed(label, userData ?? '', context.signal);
    if (copy) {
      await storage.labelDisk(copy.path, label);
      await createEmptyDisk(copy.path, copy.bytes, context.signal);
    }
    await migrate(host, migration);
  } catch (error) {
    const afterAbort = { ...host, virsh: new Virsh(options.uri) };
    const here = await afterAbort.virsh.domain(domain.uuid);
    // virsh also fails if it loses the source after the guest has resumed here. That guest is the only one.
    if (here?.state !== 'running') {
      if (here?.mark?.kind === 'arriving') await removeIncomplete(afterAbort, label, here);
      throw new Error(`its migration from ${from} failed: ${(error as Error).message}`, { cause: error });
    }
  }
  try {
    if (disk) await storage.labelDisk(disk, label);
    await virsh.store(domain, 'mark', undefined);
  } catch (error) {
    // It runs here now, so the move has not failed. `update` clears the mark later.
    context.logger.warn({ err: error, domain: domain.name }, "can't tidy up after a migration");
  }
}

/** Changes nothing on either host. */
async function planMigration(host: LocalHost, instance: AssignedInstance, from: string): Promise<Migration> {
  const { virsh, storage, options, context } = host;
  if (!HOST_NAME.test(from)) throw new Error(`it can't migrate from ${JSON.stringify(from)}, which is no host name`);
  const sourceUri = options.peerUri.replaceAll('{host}', from);
  const source = new Virsh(sourceUri, context.signal);
  const domain = await source.find(instance.label.uid);
  if (!domain?.label || isOff(domain)) throw new Error(`it doesn't run on ${from}, so it can't migrate from there`);
  if (findAll(domain.xml, 'devices/hostdev').length > 0)
    throw new Error(`it can't migrate, because it uses a PCI device or another device of ${from}`);

  const domains = await virsh.domains();
  const stale = domainOf(instance.label, domains);
  if (stale && !isOff(stale)) throw new Error(`it runs both here and on ${from}`);
  refuseCollision(
    domain.uuid,
    domain.name,
    domains.filter((each) => each !== stale),
  );

  const [former, wanted] = [hardwareOf(domain.label), hardwareOf(instance.label)];
  const label = { ...instance.label, allocations: allocationsOnArrival(instance.label, domain, former, wanted) };
  const live = await source.xmlOf(domain.uuid, '--migratable');
  const persistent = await source.xmlOf(domain.uuid, '--migratable', '--inactive');
  const cpus = await readNodeCpus(wanted.nodes, options.sysfsRoot);
  for (const xml of [live, persistent]) applyPins(xml, wanted, cpus);
  const migration = { sourceUri, domain, label, live, persistent, isNew: !stale };

  const root = isCreatedFor(label, domain) ? rootDiskOf(domain.xml) : undefined;
  if (!root) return migration;
  const disk = await storage.diskPath(label.uid, wanted.pool);
  for (const xml of [live, persistent]) relocateDisk(xml, disk);
  if (wanted.pool !== undefined && wanted.pool === former.pool) return { ...migration, disk };
  // If two hosts share a folder that is not known as one pool, this file is the running guest's disk.
  if (!stale && storage.isLocal(disk) && (await exists(disk)))
    throw new Error(`${disk} exists already: two hosts must not share their disk folder`);
  await refuseIfInUse(disk);
  const bytes = await source.capacityOf(domain, root.target);
  return { ...migration, disk, copy: { path: disk, target: root.target, bytes } };
}

/** A migration changes no size. If the claim has another, the label says what it has, so that it is updated next. */
function allocationsOnArrival(label: Label, domain: Domain, former: Hardware, wanted: Hardware): Allocations {
  const amountsOf = ({ vcpus, memoryKib, pageKib, diskGb, gpus }: Hardware): unknown[] => [
    vcpus,
    memoryKib,
    pageKib,
    diskGb,
    gpus,
  ];
  if (isDeepStrictEqual(amountsOf(former), amountsOf(wanted))) return label.allocations;
  const size = sizeOf(domain.xml);
  const own = { VCPU: size.vcpus, ...memoryAmounts(size.memoryKib, size.pageKib) };
  // A share of 0 would not say which pool the disk is in.
  if (wanted.pool !== undefined) return { [label.host]: own, [wanted.pool]: { DISK_GB: former.diskGb ?? 1 } };
  return { [label.host]: former.diskGb ? { ...own, DISK_GB: former.diskGb } : own };
}

async function migrate(host: LocalHost, { sourceUri, domain, live, persistent, copy }: Migration): Promise<void> {
  const { storage, options, context } = host;
  const { migrationAddress: address } = options;
  const words = ['migrate', domain.uuid, '--desturi', options.uri, '--live', '--persistent', '--auto-converge'];
  if (address)
    words.push('--listen-address', address, '--migrateuri', `tcp://${isIPv6(address) ? `[${address}]` : address}`);
  if (copy) words.push('--copy-storage-all', '--migrate-disks', copy.target);
  else {
    // libvirt knows only some filesystems as shared. The operator has said so of a pool.
    const pools = await Promise.all(writableDisksOf(live).map(({ file }) => storage.poolOf(file ?? '')));
    if (pools.length > 0 && !pools.includes(undefined)) words.push('--unsafe');
  }

  context.signal.throwIfAborted();
  const [ended, givenUp] = [new AbortController(), new AbortController()];
  // Only the source can cancel cleanly. It refuses until the job has begun, so it is asked until virsh ends.
  const cancel = async (): Promise<void> => {
    const stopTimer = context.clock.after(CANCEL_TIMEOUT_MS, () => givenUp.abort());
    while (!ended.signal.aborted) {
      await new Virsh(sourceUri, ended.signal).run(['domjobabort', domain.uuid]).catch(String);
      await new Notifier(context.clock).wait(ended.signal, CANCEL_INTERVAL_MS);
    }
    stopTimer();
  };
  context.signal.addEventListener('abort', cancel);
  try {
    await withTemporaryFiles({ live: formatXml(live), persistent: formatXml(persistent) }, (folder) => {
      const files = ['--xml', `${folder}/live`, '--persistent-xml', `${folder}/persistent`];
      return new Virsh(sourceUri, givenUp.signal).run([...words, ...files], MIGRATION_TIMEOUT_MS);
    });
  } finally {
    context.signal.removeEventListener('abort', cancel);
    ended.abort();
  }
}

async function removeIncomplete(host: LocalHost, label: Label, domain: Domain): Promise<void> {
  if (!isOff(domain)) await host.virsh.destroy(domain);
  await removeDomain(host, label, domain.uuid);
}
