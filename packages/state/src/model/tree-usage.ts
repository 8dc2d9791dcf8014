// An allocation names the provider that it was made on, but a host's parts get renamed, merged and divided while they
// are in use. So what a provider has allocated beyond its capacity counts against the others of its tree.
import type { Provider } from './provider.ts';

type Usage = ReadonlyMap<string, number>;

const NO_EXCESS: ReadonlyMap<Provider, Usage> = new Map();

/** The usage that counts against each provider of one tree. It is derived, so the allocations never change. */
export class TreeUsage {
  readonly #providers: readonly Provider[];
  readonly #successors: ReadonlyMap<string, string>;
  /** A cache. It is empty while no provider has an excess. */
  #counted: ReadonlyMap<Provider, Usage> | undefined;

  constructor(providers: readonly Provider[], successors: Iterable<readonly [string, string]> = []) {
    this.#providers = providers;
    this.#successors = new Map(successors);
  }

  of(provider: Provider): Usage {
    this.#counted ??= this.#count();
    return (this.#counted !== NO_EXCESS && this.#counted.get(provider)) || provider.used;
  }

  allocationsChanged(provider: Provider): void {
    if (this.#counted !== NO_EXCESS) this.#counted = undefined;
    else for (const name of provider.used.keys()) if (excessOf(provider, name) > 0) this.#counted = undefined;
  }

  #count(): ReadonlyMap<Provider, Usage> {
    const classes = new Set<string>();
    for (const provider of this.#providers)
      for (const name of provider.used.keys()) if (excessOf(provider, name) > 0) classes.add(name);
    if (classes.size === 0) return NO_EXCESS;
    const counted = new Map(this.#providers.map((provider) => [provider, new Map(provider.used)]));
    for (const resourceClass of classes)
      for (const [provider, used] of this.#distribute(resourceClass)) counted.get(provider)?.set(resourceClass, used);
    for (const provider of this.#providers) {
      const successor = provider.used.size > 0 ? this.#successorOf(provider) : undefined;
      const usage = successor && counted.get(successor);
      // Amounts of different classes can't be compared, so a device that has changed its class is taken whole.
      if (!usage || [...provider.used.keys()].some((name) => successor.supplies.has(name))) continue;
      for (const [name, { capacity }] of successor.supplies) usage.set(name, Math.max(capacity, usage.get(name) ?? 0));
    }
    return counted;
  }

  #successorOf(retired: Provider): Provider | undefined {
    const successor = this.#successors.get(retired.name);
    return successor === undefined ? undefined : this.#providers.find(({ name }) => name === successor);
  }

  /**
   * An excess goes to its provider's successor. Otherwise it goes whole to a provider that has taken no other, so that
   * two devices that are partly in use keep two from being given out whole. Nothing here prefers an idle provider:
   * allocating what this leaves free must not change the outcome, or a plan would not hold once it is carried out.
   */
  #distribute(resourceClass: string): Map<Provider, number> {
    const counted = new Map<Provider, number>();
    const usedOn = (provider: Provider): number => counted.get(provider) ?? provider.used.get(resourceClass) ?? 0;
    const roomOn = (provider: Provider): number => capacityOf(provider, resourceClass) - usedOn(provider);
    const transfer = (source: Provider, target: Provider): void => {
      const amount = Math.min(-roomOn(source), roomOn(target));
      if (amount > 0) counted.set(source, usedOn(source) - amount).set(target, usedOn(target) + amount);
    };
    const sources = this.#providers.filter((provider) => excessOf(provider, resourceClass) > 0);
    for (const source of sources) {
      const successor = this.#successorOf(source);
      if (successor) transfer(source, successor);
    }
    for (const source of sources) {
      const whole = this.#providers.find((target) => !counted.has(target) && roomOn(target) >= -roomOn(source));
      for (const target of whole ? [whole] : this.#providers) transfer(source, target);
    }
    return counted;
  }
}

function capacityOf({ supplies }: Provider, resourceClass: string): number {
  return supplies.get(resourceClass)?.capacity ?? 0;
}

/** A device that is wholly reserved is still there, so its instances use no other. */
function excessOf({ supplies, used }: Provider, resourceClass: string): number {
  const supply = supplies.get(resourceClass);
  if (supply && supply.total > 0 && supply.reserved === supply.total) return 0;
  return Math.max(0, (used.get(resourceClass) ?? 0) - (supply?.capacity ?? 0));
}
