import { Notifier } from '@berth/base';
import type { Label } from '../driver/driver.ts';
import { type Domain, isCreatedFor, isOff } from './domain.ts';
import { keepEndedDisk } from './ended-disks.ts';
import type { LocalHost } from './local-host.ts';
import { exists, removeDisk } from './storage.ts';

const FIRST_POLL_MS = 50;
const MAX_POLL_MS = 1000;
const POLLS_PER_REQUEST = 10;
/** How long after the grace period a guest's power-off is still put down to an interrupted stop. */
const LATE_SHUTDOWN_MS = 60_000;

/** Ends the domain in a way that `list` shows as `stopped`, even if the agent is killed meanwhile. */
export async function shutDown({ virsh, context }: LocalHost, domain: Domain, graceMs: number): Promise<void> {
  const { clock, signal } = context;
  const isRunning = domain.state === 'running';
  // libvirt changes no metadata while the domain is migrating away. With no such job, it refuses this.
  if (isRunning) await virsh.run(['domjobabort', domain.uuid]).catch(String);
  try {
    // An incomplete arrival keeps its own mark, which says that its disk is of no use.
    if (isRunning || domain.mark?.kind !== 'arriving')
      await virsh.store(domain, 'mark', { kind: 'stopping', until: clock.now() + graceMs + LATE_SHUTDOWN_MS });
  } catch (error) {
    // It must end even so, as on a full disk. A destroyed domain never reads as `finished`.
    await virsh.destroy(domain);
    throw error;
  }
  if (isOff(domain)) return;

  const deadline = clock.now() + (isRunning ? graceMs : 0);
  for (let poll = 0; clock.now() < deadline; poll++) {
    // A guest that is still booting misses the request. If it is refused, the deadline ends the domain all the same.
    if (poll % POLLS_PER_REQUEST === 0) await virsh.run(['shutdown', domain.uuid, '--mode', 'acpi']).catch(String);
    await new Notifier(clock).wait(signal, Math.min(FIRST_POLL_MS * 2 ** poll, MAX_POLL_MS, deadline - clock.now()));
    const now = await virsh.domain(domain.uuid);
    if (!now || isOff(now)) return;
  }
  await virsh.destroy(domain);
}

/** For a domain that was off before it was to be removed. Its disk has no other copy, unless it has migrated. */
export async function keepLocalDisk(
  { storage, options, context }: LocalHost,
  label: Label,
  domain: Domain,
): Promise<void> {
  const disk = await storage.diskPath(label.uid);
  const hasOtherCopy = domain.reason === 'migrated' || domain.mark?.kind === 'arriving';
  if (hasOtherCopy || !isCreatedFor(label, domain) || !(await exists(disk))) return;
  const file = await keepEndedDisk(options.diskFolder, disk, domain.name, context.clock.now());
  context.logger.info({ claim: label.claim, file }, 'keeping the disk of a guest that has ended, for up to three days');
}

/** For a domain that is off. The label goes last, so that an interrupted removal is listed and taken up again. */
export async function removeDomain({ virsh, storage }: LocalHost, label: Label, uuid: string): Promise<void> {
  const domain = await virsh.domain(uuid);
  if (domain?.label?.uid !== label.uid) return;
  if (isCreatedFor(label, domain)) {
    if (domain.mark?.kind === 'arriving' && domain.mark.copy) await removeDisk(domain.mark.copy);
    await storage.removeLocalFiles(label.uid);
    await virsh.run(['undefine', uuid, '--managed-save', '--snapshots-metadata', '--checkpoints-metadata']);
  } else if (domain.mark?.kind === 'arriving' && domain.mark.isNew) {
    await virsh.run(['undefine', uuid, '--keep-nvram']);
  } else {
    await virsh.store(domain, 'mark', { kind: 'released', uid: label.uid });
    await virsh.store(domain, 'label', undefined);
  }
}
