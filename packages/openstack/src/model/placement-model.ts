import type { ExternalProviderChange } from '@berth/api';
import { getOrInsert } from '@berth/base';
import type { Fleet, Provider, Tree } from '@berth/state';
import { STANDARD_CLASSES, STANDARD_TRAITS } from './standard-names.ts';
import { capabilityOf, hasTrait, SHARING_TRAIT, traitOf, traitsOf } from './traits.ts';
import { isUuid } from './uuids.ts';

const MODELS = new WeakMap<Fleet, PlacementModel>();

/** A fleet as Placement's clients see it. It has every provider, whether OpenStack or Berth made it. */
export class PlacementModel {
  readonly fleet: Fleet;
  /** The providers that have no identity, as of a `treeVersion`. */
  #byDerivedUuid: { readonly version: number; readonly providers: Map<string, Provider> } | undefined;
  #sharing: { readonly version: number; readonly providers: Map<string, Provider[]> } | undefined;

  static of(fleet: Fleet): PlacementModel {
    fleet.refresh();
    return getOrInsert(MODELS, fleet, () => new PlacementModel(fleet));
  }

  private constructor(fleet: Fleet) {
    this.fleet = fleet;
  }

  find(uuid: string): Provider | undefined {
    const identity = this.fleet.externalNames.withUuid(uuid);
    const provider = identity ? this.fleet.provider(identity.provider) : this.#findDerived(uuid);
    return provider?.root && this.uuidOf(provider) === uuid ? provider : undefined;
  }

  /** Those that OpenStack has written to come first, oldest first. */
  providers(): Provider[] {
    const known = Array.from(this.fleet.externalNames.identities.keys(), (name) => this.fleet.provider(name));
    return [...known.filter((provider): provider is Provider => provider?.root !== undefined), ...this.#unidentified()];
  }

  uuidOf({ name }: Provider): string {
    return this.fleet.externalNames.uuidOf(name);
  }

  generationOf({ name }: Provider): number {
    return this.fleet.externalNames.identities.get(name)?.generation ?? 0;
  }

  /** How an `external.apply` names the provider. */
  refer(provider: Provider): Pick<ExternalProviderChange, 'provider' | 'uuid'> {
    return { provider: provider.name, uuid: this.uuidOf(provider) };
  }

  /** Like `refer`, for a change that holds only if the provider is still as it is now. */
  referAsIs(provider: Provider): Pick<ExternalProviderChange, 'provider' | 'uuid' | 'ifGeneration'> {
    return { ...this.refer(provider), ifGeneration: this.generationOf(provider) };
  }

  /** Only the aggregates that are named by a UUID are Placement's. */
  aggregatesOf({ aggregates }: Provider): string[] {
    return aggregates.map(({ name }) => name).filter(isUuid);
  }

  /** The tree's providers, and the sharing providers that are in an aggregate with any of them. */
  reachableFrom({ providers }: Tree): readonly Provider[] {
    const sharing = this.#sharingByAggregate();
    if (sharing.size === 0) return providers;
    const reachable = new Set(providers);
    for (const { aggregates } of providers)
      for (const { name } of aggregates) for (const provider of sharing.get(name) ?? []) reachable.add(provider);
    return [...reachable];
  }

  get hasSharing(): boolean {
    return this.#sharingByAggregate().size > 0;
  }

  /** A class exists if it is standard, was created, or is in an inventory. So does a trait. */
  classes(): string[] {
    const names = new Set([...STANDARD_CLASSES, ...this.fleet.externalNames.declared('class').keys()]);
    for (const { supplies } of this.fleet.providers()) for (const name of supplies.keys()) names.add(name);
    return [...names];
  }

  hasClass(name: string): boolean {
    return STANDARD_CLASSES.has(name) || this.fleet.externalNames.declared('class').has(name) || this.usesClass(name);
  }

  usesClass(name: string): boolean {
    for (const { supplies } of this.fleet.providers()) if (supplies.has(name)) return true;
    return false;
  }

  traits(): string[] {
    const declared = Array.from(this.fleet.externalNames.declared('capability').keys(), traitOf);
    return [...new Set([...STANDARD_TRAITS, ...declared, ...this.traitsInUse()])];
  }

  traitsInUse(): Set<string> {
    const traits = new Set<string>();
    for (const provider of this.fleet.providers()) for (const trait of traitsOf(provider)) traits.add(trait);
    return traits;
  }

  hasTrait(name: string): boolean {
    if (STANDARD_TRAITS.has(name)) return true;
    const declared = this.fleet.externalNames.declared('capability').get(capabilityOf(name));
    return (declared !== undefined && traitOf(declared.name) === name) || this.usesTrait(name);
  }

  usesTrait(name: string): boolean {
    for (const provider of this.fleet.providers()) if (hasTrait(provider, name)) return true;
    return false;
  }

  #findDerived(uuid: string): Provider | undefined {
    const version = this.fleet.treeVersion;
    if (this.#byDerivedUuid?.version !== version)
      this.#byDerivedUuid = {
        version,
        providers: new Map(this.#unidentified().map((each) => [this.uuidOf(each), each])),
      };
    return this.#byDerivedUuid.providers.get(uuid);
  }

  /** Unlike Berth's pools, a sharing provider may have a parent or children. */
  #sharingByAggregate(): ReadonlyMap<string, readonly Provider[]> {
    const version = this.fleet.treeVersion;
    if (this.#sharing?.version === version) return this.#sharing.providers;
    const providers = new Map<string, Provider[]>();
    for (const provider of this.fleet.providers()) {
      if (!hasTrait(provider, SHARING_TRAIT)) continue;
      for (const { name } of provider.aggregates) getOrInsert(providers, name, () => []).push(provider);
    }
    this.#sharing = { version, providers };
    return providers;
  }

  #unidentified(): Provider[] {
    const { identities } = this.fleet.externalNames;
    const providers: Provider[] = [];
    for (const provider of this.fleet.providers()) if (!identities.has(provider.name)) providers.push(provider);
    return providers;
  }
}
