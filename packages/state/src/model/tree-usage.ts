// An allocation names the provider that it was made on, but a host's parts get renamed, merged and divided while they
// are in use. So an allocation may count against other providers of its tree.
import type { FormerProvider } from '@berth/api';
import { getOrInsert } from '@berth/base';
import { isGpuClass, mayBeSameModel, modelsIn, reportedCapabilitiesOf } from './device-models.ts';
import type { Provider } from './provider.ts';

type Usage = ReadonlyMap<string, number>;

const NO_EXCESS: ReadonlyMap<Provider, Usage> = new Map();

/** The usage that counts against each provider of one tree. It is derived, so the allocations never change. */
export class TreeUsage {
  readonly #providers: readonly Provider[];
  readonly #formerProviders: readonly FormerProvider[];
  /** A cache. It is empty while each provider's own allocations are all that counts against it. */
  #counted: ReadonlyMap<Provider, Usage> | undefined;

  constructor(providers: readonly Provider[], formerProviders: readonly FormerProvider[] = []) {
    this.#providers = providers;
    this.#formerProviders = formerProviders;
  }

  of(provider: Provider): Usage {
    this.#counted ??= this.#count();
    return (this.#counted !== NO_EXCESS && this.#counted.get(provider)) || provider.used;
  }

  allocationsChanged(provider: Provider): void {
    if (this.#counted !== NO_EXCESS || hasExcess(provider)) this.#counted = undefined;
  }

  /** Whether the provider's allocations of the class were made on hardware that its name no longer stands for. */
  isFormer(provider: Provider, resourceClass: string): boolean {
    return this.#formerOf(provider, resourceClass) !== undefined;
  }

  /** The provider that now stands for the hardware of such allocations, if exactly one does. */
  successorOf(provider: Provider, resourceClass: string): Provider | undefined {
    const successors = this.#named(this.#formerOf(provider, resourceClass)?.successors ?? []);
    return successors.length === 1 ? successors[0] : undefined;
  }

  #formerOf({ name }: Provider, resourceClass: string): FormerProvider | undefined {
    return this.#formerProviders.find(({ provider, classes }) => provider === name && classes.includes(resourceClass));
  }

  #named(names: readonly string[]): Provider[] {
    return this.#providers.filter(({ name }) => names.includes(name));
  }

  #count(): ReadonlyMap<Provider, Usage> {
    if (this.#formerProviders.length === 0 && !this.#providers.some(hasExcess)) return NO_EXCESS;
    const tally = new Tally(this.#providers);
    const takenWhole: Array<readonly [Provider, resourceClass: string]> = [];
    const lost: Array<{ source: Provider; amounts: Usage; capabilities: readonly string[] }> = [];
    for (const source of this.#providers) {
      for (const former of this.#formerProviders.filter(({ provider }) => provider === source.name)) {
        const amounts = new Map([...source.used].filter(([name]) => this.#formerOf(source, name) === former));
        if (amounts.size === 0) continue;
        for (const [name, amount] of amounts) tally.add(source, name, -amount);
        const takeWhole = (provider: Provider): void => {
          for (const name of provider.supplies.keys())
            if (isGpuClass(name) || !former.classes.some(isGpuClass)) takenWhole.push([provider, name]);
        };
        // The name stands for another device now, and new allocations on it couldn't be told from the old ones.
        if (former.classes.some((name) => source.supplies.has(name))) takeWhole(source);
        const successors = this.#named(former.successors);
        const [successor] = successors;
        if (!successor) lost.push({ source, amounts, capabilities: former.capabilities });
        else if (successors.length === 1 && former.classes.some((name) => successor.supplies.has(name)))
          for (const [name, amount] of amounts) tally.add(successor, name, amount);
        // Amounts of different classes can't be compared, and nothing says which of several devices is in use.
        else for (const each of this.#providers) if (liesWithin(each, successors)) takeWhole(each);
      }
    }
    for (const source of this.#providers) {
      for (const [name, amount] of tally.spread(tally.excessOf(source), this.#providers))
        tally.add(source, name, -amount);
    }
    // A lost device may be running under another's name, so it blocks one. It stays over capacity, as it may be dead.
    for (const { amounts, capabilities } of lost) {
      const alike = this.#providers.filter((each) => mayBeSameModel(capabilities, reportedCapabilitiesOf(each)));
      tally.spread(amounts, alike);
    }
    for (const [provider, name] of takenWhole) tally.fill(provider, name);
    for (const { source, amounts } of lost) for (const [name, amount] of amounts) tally.fill(source, name, amount);
    return tally.counted;
  }
}

/** The usage of a tree's providers, while amounts are moved between them. */
class Tally {
  readonly counted: Map<Provider, Map<string, number>>;
  /** By class: the providers that have taken over another's amounts. */
  readonly #receivers = new Map<string, Set<Provider>>();

  constructor(providers: readonly Provider[]) {
    this.counted = new Map(providers.map((provider) => [provider, new Map(provider.used)]));
  }

  add(provider: Provider, resourceClass: string, amount: number): void {
    const usage = this.counted.get(provider);
    usage?.set(resourceClass, (usage.get(resourceClass) ?? 0) + amount);
    if (amount > 0) getOrInsert(this.#receivers, resourceClass, () => new Set()).add(provider);
  }

  fill(provider: Provider, resourceClass: string, excess = 0): void {
    this.add(provider, resourceClass, this.#roomOn(provider, resourceClass) + excess);
  }

  excessOf(provider: Provider): Usage {
    const usage = [...(this.counted.get(provider) ?? [])];
    const excess = usage.map(([name, used]) => [name, excessOf(provider, name, used)] as const);
    return new Map(excess.filter(([, amount]) => amount > 0));
  }

  /**
   * Adds as much as there is room for, and returns that. The amounts go together to a provider that has taken no
   * others, so that CPUs stay with their memory, and two devices that are partly in use keep two from being given out
   * whole. Nothing here prefers an idle provider: allocating what this leaves free must not change the outcome, or a
   * plan would not hold once it is carried out.
   */
  spread(amounts: Usage, targets: readonly Provider[]): Usage {
    const left = new Map(amounts);
    const moveTo = (target: Provider): void => {
      for (const [name, amount] of left) {
        const moved = Math.min(amount, this.#roomOn(target, name));
        if (moved > 0) this.add(target, name, moved);
        left.set(name, amount - moved);
      }
    };
    const takesAll = (target: Provider, name: string, amount: number): boolean =>
      amount === 0 || (!this.#receivers.get(name)?.has(target) && this.#roomOn(target, name) >= amount);
    for (const target of amounts.size > 0 ? targets : [])
      if ([...left].every(([name, amount]) => !target.supplies.has(name) || takesAll(target, name, amount)))
        moveTo(target);
    if (amounts.size > 0) targets.forEach(moveTo);
    return new Map([...amounts].map(([name, amount]) => [name, amount - (left.get(name) ?? 0)]));
  }

  #roomOn(provider: Provider, resourceClass: string): number {
    const capacity = provider.supplies.get(resourceClass)?.capacity ?? 0;
    return Math.max(0, capacity - (this.counted.get(provider)?.get(resourceClass) ?? 0));
  }
}

function liesWithin(provider: Provider | undefined, tops: readonly Provider[]): boolean {
  return provider !== undefined && (tops.includes(provider) || liesWithin(provider.parent, tops));
}

function hasExcess(provider: Provider): boolean {
  for (const [resourceClass, used] of provider.used) if (excessOf(provider, resourceClass, used) > 0) return true;
  return false;
}

/** A device that is wholly reserved, or a card that has shrunk, is still there. So its instances use no other. */
function excessOf(provider: Provider, resourceClass: string, used: number): number {
  const { total = 0, reserved = 0, capacity = 0 } = provider.supplies.get(resourceClass) ?? {};
  if (used <= capacity || (total > 0 && reserved === total)) return 0;
  const isCard = provider.parent && isGpuClass(resourceClass) && modelsIn(reportedCapabilitiesOf(provider)).length > 0;
  return isCard ? 0 : used - capacity;
}
