import type { Policy } from '@berth/api';
import { getOrInsert, type Steps } from '@berth/base';
import type { Demand, Fleet, Host, Pick, Provider } from '@berth/state';
import { LRUCache } from 'lru-cache';
import { FreeCapacity } from './free-capacity.ts';
import { HostTypes } from './host-types.ts';
import type { WeightedFlavor } from './request-mix.ts';
import { strandedValueOf, type Valuation, valuationOf, valueOfNamedAmounts } from './valuation.ts';

const MAX_CACHED_VALUES = 65_536;
/** A second cache limit, because keys grow with the size of a host's tree. */
const MAX_KEY_CHARACTERS = 16_000_000;

interface HostEntry {
  readonly capacity: FreeCapacity;
  stranded?: number;
}

/**
 * The request mix and its resource prices, frozen at one moment. A host's stranded capacity (see valuation.ts) then
 * depends on that host alone, so rankings stay valid until the snapshot is renewed.
 */
export class MixSnapshot {
  readonly policy: Policy;
  readonly #fleet: Fleet;
  readonly #hostTypes: HostTypes;
  #valuation: Valuation = { prices: new Map(), shares: [], weights: [] };
  /** By root provider. An entry is dropped when its host changes. */
  readonly #hosts = new WeakMap<Provider, HostEntry>();
  #version: number;
  readonly #strandedCache = new LRUCache<string, number>({
    max: MAX_CACHED_VALUES,
    maxSize: MAX_KEY_CHARACTERS,
    sizeCalculation: (_, key) => key.length,
  });

  private constructor(flavors: readonly WeightedFlavor[], fleet: Fleet) {
    this.policy = fleet.policy;
    this.#fleet = fleet;
    this.#version = fleet.version;
    this.#hostTypes = new HostTypes(flavors, fleet);
  }

  static *take(flavors: readonly WeightedFlavor[], fleet: Fleet): Steps<MixSnapshot> {
    const snapshot = new MixSnapshot(flavors, fleet);
    snapshot.#valuation = yield* valuationOf(flavors, fleet, (host) => snapshot.#entryOf(host).capacity);
    return snapshot;
  }

  /**
   * How much the picks in one host's tree would increase its stranded capacity, from -1 to 1. It is 1/2 when they
   * strand as much as they use, and negative when they use stranded capacity. Picks in pools strand nothing.
   */
  strandingOf(picks: readonly Pick[]): number {
    const host = picks[0]?.provider.tree;
    if (!host || host.report.shared) return 0;
    const entry = this.#entryOf(host);
    entry.stranded ??= this.#stranded(entry.capacity);
    const added = this.#stranded(entry.capacity.after(picks)) - entry.stranded;
    if (added === 0) return 0;
    const { prices } = this.#valuation;
    const taken = picks.reduce((sum, { demand }) => sum + valueOfNamedAmounts(demand.amounts, prices), 0);
    return added / (Math.abs(added) + taken);
  }

  /** For each of the providers, all on one host: a value that is lower the less it strands as the next pick. */
  strandedAfterEach(providers: readonly Provider[], demand: Demand, earlier: readonly Pick[]): number[] {
    const host = providers[0]?.tree;
    if (!host) return [];
    const capacity = this.#entryOf(host).capacity.after(earlier);
    const signatures = providers.map((provider) => capacity.signatureOf(provider));
    if (signatures.every((signature) => signature === signatures[0])) return signatures.map(() => 0);
    const stranded: number[] = [];
    for (const provider of providers) {
      const firstEqual = signatures.indexOf(signatures[stranded.length]);
      stranded.push(stranded[firstEqual] ?? this.#stranded(capacity.after([{ demand, provider }])));
    }
    return stranded;
  }

  #entryOf(host: Host): HostEntry {
    const { version } = this.#fleet;
    if (version !== this.#version) for (const root of this.#fleet.changedSince(this.#version)) this.#hosts.delete(root);
    this.#version = version;
    return getOrInsert(this.#hosts, host.root, () => ({ capacity: FreeCapacity.of(host, this.#hostTypes.of(host)) }));
  }

  #stranded(capacity: FreeCapacity): number {
    return getOrInsert(this.#strandedCache, capacity.key(), () => strandedValueOf(capacity, this.#valuation));
  }
}
