// An allocation names the provider that it was made on, but a host's parts get renamed, merged and divided while they
// are in use. So what a provider has allocated beyond its capacity counts against the others of its tree.
import { getOrInsert } from '@berth/base';
import type { Provider } from './provider.ts';

type Usage = ReadonlyMap<string, number>;

const NO_EXCESS: ReadonlyMap<Provider, Usage> = new Map();

/** The usage that counts against each provider of one tree. It is derived, so the allocations never change. */
export class TreeUsage {
  readonly #providers: readonly Provider[];
  readonly #successors: ReadonlyMap<string, string>;
  /** Only the providers for which it differs from their own allocations. */
  #counted: ReadonlyMap<Provider, Usage> | undefined;

  constructor(providers: readonly Provider[], successors: Iterable<readonly [string, string]> = []) {
    this.#providers = providers;
    this.#successors = new Map(successors);
  }

  of(provider: Provider): Usage {
    this.#counted ??= this.#count();
    return this.#counted.get(provider) ?? provider.used;
  }

  allocationsChanged(): void {
    this.#counted = undefined;
  }

  #count(): ReadonlyMap<Provider, Usage> {
    let counted: Map<Provider, Map<string, number>> | undefined;
    let classes: Set<string> | undefined;
    for (const provider of this.#providers) {
      for (const resourceClass of provider.used.keys()) {
        if (excessOf(provider, resourceClass) === 0 || classes?.has(resourceClass)) continue;
        classes = (classes ?? new Set<string>()).add(resourceClass);
        counted ??= new Map();
        for (const [each, used] of this.#distribute(resourceClass))
          getOrInsert(counted, each, () => new Map(each.used)).set(resourceClass, used);
      }
    }
    return counted ?? NO_EXCESS;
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
      const successor = this.#providers.find(({ name }) => name === this.#successors.get(source.name));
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
