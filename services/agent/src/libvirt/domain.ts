import { type Label, type LocalInstance, localNameOf } from '../driver/driver.ts';
import type { Metadata } from './metadata.ts';
import type { Element } from './xml.ts';

const FAILURES: Readonly<Record<string, string>> = {
  crashed: 'the guest crashed, or its QEMU process was killed',
  destroyed: 'the domain was destroyed, and not by the agent',
  failed: 'QEMU failed to start or to keep running',
};

export interface Domain extends Metadata {
  readonly uuid: string;
  readonly name: string;
  /** In the words of `virsh domstate --reason`. */
  readonly state: string;
  readonly reason: string;
  /** As it runs, or as it is defined if it is off. */
  readonly xml: Element;
}

export function isOff({ state }: Pick<Domain, 'state'>): boolean {
  return state === 'shut off';
}

/** Whether the agent created it for this instance. Any other was adopted, and its definition and disks are not ours. */
export function isCreatedFor({ uid }: Label, { uuid, name }: Domain): boolean {
  return uuid === uid.toLowerCase() && name.startsWith('berth-');
}

/** A kept domain keeps its name, which libvirt doesn't let a new definition change. */
export function nameFor(label: Label, kept?: Domain): string {
  return kept?.name ?? localNameOf(label);
}

/** `wasSignalled`: QEMU got a signal to end, which libvirt records like a guest's own power-off. */
export function stateOf(domain: Domain, wasSignalled = false): Omit<LocalInstance, 'label'> {
  const { state, reason, mark } = domain;
  if (state === 'crashed') return { state: 'failed', message: FAILURES.crashed };
  if (state === 'paused' && (mark?.kind === 'arriving' || reason === 'starting up')) return { state: 'starting' };
  if (!isOff(domain)) return { state: 'running' };
  if (reason === 'migrated' && mark?.kind !== 'arriving') return { state: 'moved' };
  if (mark) return { state: 'stopped' };
  if (reason === 'shutdown' && !wasSignalled) return { state: 'finished' };
  const message = reason === 'shutdown' ? 'its QEMU process was killed' : FAILURES[reason];
  return message ? { state: 'failed', message } : { state: 'stopped' };
}
