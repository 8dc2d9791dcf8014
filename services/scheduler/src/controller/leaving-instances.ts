import {
  byMostImportant,
  type Fleet,
  hasPlannedMove,
  type InstanceEntity,
  instancesOn,
  isOnSilentHost,
  type Provider,
  providersOf,
  unmovableReason,
} from '@berth/state';

/** A pool may have any number of users. A drain plans for this many at a time. */
const MAX_PER_PROVIDER = 1024;
const ROOTS_PER_CLOCK_READING = 1024;

/** The instances that must move: those on draining providers, those to shed, and those that their group has left. */
export class LeavingInstances {
  readonly #fleet: Fleet;
  readonly #onChange: (instances: Iterable<InstanceEntity>) => void;
  /** Both by provider. */
  readonly #toMove = new Map<string, ReadonlySet<InstanceEntity>>();
  readonly #toShed = new Map<string, ReadonlySet<InstanceEntity>>();
  readonly #hostsWithLeftBehind = new Set<string>();
  /** The roots that had changed by `#version`, and whose instances are still to be listed. */
  #outdated: Provider[] = [];
  #version = 0;
  #removalCount = 0;

  /** `onChange` gets the instances that had to leave a provider that has changed, and those that have to now. */
  constructor(fleet: Fleet, onChange: (instances: Iterable<InstanceEntity>) => void) {
    this.#fleet = fleet;
    this.#onChange = onChange;
  }

  get isEmpty(): boolean {
    return this.#toMove.size + this.#toShed.size === 0;
  }

  has(instance: InstanceEntity): boolean {
    return this.isToShed(instance) || [...providersOf(instance)].some((name) => this.#toMove.get(name)?.has(instance));
  }

  isToShed(instance: InstanceEntity): boolean {
    return this.#toShed.get(instance.host)?.has(instance) ?? false;
  }

  /** The instances that hold a reservation for a planned move. */
  reserved(): InstanceEntity[] {
    const all = [...this.#toMove.values(), ...this.#toShed.values()].flatMap((instances) => [...instances]);
    return [...new Set(all.filter(hasPlannedMove))];
  }

  /** Call it for each instance of the ledger, and again when one changes. */
  notice({ leftBehind, host }: InstanceEntity): void {
    if (leftBehind) this.#hostsWithLeftBehind.add(host);
  }

  /** Lists the instances again for each provider that has changed. Returns false if it ran out of time. */
  update(hasTime: () => boolean): boolean {
    const fleet = this.#fleet;
    if (!this.#updateOutdated(hasTime)) return false;
    this.#outdated = fleet.changedSince(this.#version).reverse();
    if (fleet.removalCount !== this.#removalCount)
      for (const name of this.#toMove.keys()) if (!fleet.provider(name)?.tree) this.#toMove.delete(name);
    [this.#version, this.#removalCount] = [fleet.version, fleet.removalCount];
    return this.#updateOutdated(hasTime);
  }

  setToShed(host: string, instances: readonly InstanceEntity[]): void {
    this.#replace(this.#toShed, host, instances);
  }

  #updateOutdated(hasTime: () => boolean): boolean {
    for (let done = 1; this.#outdated.length > 0; done++) {
      if (done % ROOTS_PER_CLOCK_READING === 0 && !hasTime()) return false;
      for (const provider of this.#outdated.pop()?.tree?.providers ?? []) this.#updateProvider(provider);
    }
    return true;
  }

  #updateProvider(provider: Provider): void {
    const { name, condition } = provider;
    const isDraining = condition.status === 'draining';
    if (!isDraining && !this.#hostsWithLeftBehind.has(name) && !this.#toMove.has(name)) return;
    const all = instancesOn(provider).filter(({ leftBehind }) => isDraining || leftBehind);
    if (!all.some(({ leftBehind }) => leftBehind)) this.#hostsWithLeftBehind.delete(name);
    // An instance stays listed while its host is silent or its claim is in flight, because neither the host's return
    // nor the claim's rejection need change this provider.
    const movable = all.filter(
      (each) => !each.move && (!unmovableReason(each, this.#fleet) || isOnSilentHost(each, this.#fleet)),
    );
    const inOrder = byMostImportant(movable, this.#fleet).sort((a, b) => Number(!b.obstacle) - Number(!a.obstacle));
    this.#replace(this.#toMove, name, inOrder.slice(0, MAX_PER_PROVIDER));
  }

  #replace(lists: Map<string, ReadonlySet<InstanceEntity>>, name: string, instances: readonly InstanceEntity[]): void {
    const before = lists.get(name) ?? [];
    if (instances.length > 0) lists.set(name, new Set(instances));
    else lists.delete(name);
    this.#onChange([...before, ...instances]);
  }
}
