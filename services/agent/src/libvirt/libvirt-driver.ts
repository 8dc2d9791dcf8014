import type { Context } from '@berth/base';
import type {
  AdoptableInstance,
  AssignedInstance,
  Driver,
  Label,
  LocalInstance,
  PoolShares,
  StopOptions,
} from '../driver/driver.ts';
import { listAdoptable } from './adoption.ts';
import { type Domain, isOff, nameFor, stateOf } from './domain.ts';
import { expireEndedDisks } from './ended-disks.ts';
import { followEvents, type LifecycleEvent } from './events.ts';
import type { LibvirtOptions } from './libvirt-options.ts';
import type { LocalHost } from './local-host.ts';
import { pullDomain } from './move.ts';
import { domainOf, refuseCollision, startDomain } from './start.ts';
import { keepLocalDisk, removeDomain, shutDown } from './stop.ts';
import { Storage } from './storage.ts';
import { updateDomain } from './update.ts';
import { Virsh } from './virsh.ts';

export type { LibvirtOptions };

/** Runs each instance as a libvirt domain. docs/guides/libvirt.md describes it. */
export class LibvirtDriver implements Driver {
  readonly #options: LibvirtOptions;
  readonly #storage: Storage;
  /** The names of the domains whose QEMU got a signal to end. Only an event tells that from a guest's power-off. */
  readonly #signalled = new Set<string>();

  constructor(options: LibvirtOptions) {
    this.#options = options;
    this.#storage = new Storage(options);
  }

  async list(context: Context): Promise<LocalInstance[]> {
    const host = this.#host(context);
    const instances: LocalInstance[] = [];
    // The agent lists before each start, and at least once a minute.
    await expireEndedDisks(this.#options.diskFolder, context.clock.now()).catch((err: unknown) =>
      context.logger.warn({ err }, "can't delete the disks of ended guests"),
    );
    for (const domain of await host.virsh.domains()) {
      const { label, name } = domain;
      if (!label) continue;
      instances.push({
        label,
        ...stateOf(domain, this.#signalled.has(name)),
        ...(hasOldMark(domain, context) && { needsUpdate: true }),
      });
    }
    return instances;
  }

  watch(onChange: () => void, { signal }: Context): Promise<void> {
    const onEvent = (event?: LifecycleEvent): void => {
      if (event?.what === 'Shutdown Finished after host request') this.#signalled.add(event.name);
      else if (event && /^(Started|Undefined)/.test(event.what)) this.#signalled.delete(event.name);
      onChange();
    };
    return followEvents(this.#options.uri, onEvent, signal);
  }

  async start(instance: AssignedInstance, context: Context): Promise<void> {
    const [host, { label }] = [this.#host(context), instance];
    const domains = await host.virsh.domains();
    let kept = domainOf(label, domains);
    if (!kept) refuseCollision(label.uid.toLowerCase(), nameFor(label), domains);
    if (kept?.label && !isOff(kept)) {
      // A start that a killed agent began may have succeeded since the last `list`.
      if (stateOf(kept).state !== 'failed' && (await updateDomain(host, kept, kept.label, label))) return;
      await shutDown(host, kept, 0);
      kept = await host.virsh.domain(kept.uuid);
    }
    this.#signalled.delete(nameFor(label, kept));
    await startDomain(host, instance, kept);
  }

  async update(current: Label, wanted: AssignedInstance, context: Context): Promise<boolean> {
    const host = this.#host(context);
    const domain = await host.virsh.find(current.uid);
    if (!domain?.label || isOff(domain)) return false;
    return updateDomain(host, domain, domain.label, wanted.label);
  }

  async stop(label: Label, { graceMs, keepData }: StopOptions, context: Context): Promise<void> {
    const host = this.#host(context);
    const domain = await host.virsh.find(label.uid);
    if (!domain) return;
    if (keepData || !isOff(domain)) await shutDown(host, domain, graceMs);
    else await keepLocalDisk(host, label, domain);
    if (!keepData) await removeDomain(host, label, domain.uuid);
  }

  move(instance: AssignedInstance, from: string, context: Context): Promise<void> {
    return pullDomain(this.#host(context), instance, from);
  }

  prunePools(sharesOf: (pool: string) => Promise<PoolShares>): Promise<void> {
    return this.#storage.prunePools(sharesOf);
  }

  listAdoptable(context: Context): Promise<AdoptableInstance[]> {
    return listAdoptable(this.#host(context));
  }

  #host(context: Context): LocalHost {
    const virsh = new Virsh(this.#options.uri, context.signal);
    return { options: this.#options, storage: this.#storage, virsh, context };
  }
}

/** An interrupted call left it on a guest that runs on. It would keep that guest from ever being `finished`. */
function hasOldMark({ state, mark }: Domain, { clock }: Context): boolean {
  return state === 'running' && mark !== undefined && (mark.kind !== 'stopping' || mark.until < clock.now());
}
