import { canonicalJson, type Definition } from '@berth/api';
import { type Needs, needsOf } from '@berth/state';
import { LRUCache } from 'lru-cache';

/** A request's weight halves after this many later boots. */
export const HALF_LIFE_BOOTS = 2048;
export const MAX_SAMPLED_FLAVORS = 128;
const MAX_REMEMBERED_FLAVORS = 1024;
/** A request with a longer key is too rare to be worth the memory. */
const MAX_FLAVOR_CHARACTERS = 8192;

/** A flavor (the resources and host properties that a request asks for) and its fraction of all requested instances. */
export interface WeightedFlavor {
  readonly needs: Needs;
  readonly share: number;
}

interface FlavorCount {
  readonly needs: Needs;
  /** The decayed instance count, as of boot number `at`. */
  readonly instances: number;
  readonly at: number;
}

/** The distribution of recently requested flavors, with exponential decay. */
export class RequestMix {
  readonly #counts = new LRUCache<string, FlavorCount>({ max: MAX_REMEMBERED_FLAVORS });
  #boots = 0;

  get boots(): number {
    return this.#boots;
  }

  /** Ignores groups, host lists and similar fields: they differ for every request and don't predict the next one. */
  add(definition: Definition, count: number): void {
    const { resources, parts, capabilities, aggregates, topology, tenant } = definition;
    const flavor = { resources, parts, capabilities, aggregates, topology, tenant };
    const key = canonicalJson(flavor);
    if (key.length > MAX_FLAVOR_CHARACTERS) return;
    this.#boots += 1;
    const known = this.#counts.get(key);
    const instances = count + (known ? this.#decayed(known) : 0);
    this.#counts.set(key, { needs: known?.needs ?? needsOf(flavor), instances, at: this.#boots });
  }

  /**
   * Returns at most `MAX_SAMPLED_FLAVORS` representative flavors. Common flavors keep their shares. Rare flavors are
   * sampled systematically, one per `step` of accumulated share, because dropping them would hide a long tail.
   */
  sample(): WeightedFlavor[] {
    const entries = [...this.#counts.values()];
    const total = entries.reduce((sum, entry) => sum + this.#decayed(entry), 0);
    const flavors = entries.map((entry) => ({ needs: entry.needs, share: this.#decayed(entry) / total }));
    if (flavors.length <= MAX_SAMPLED_FLAVORS) return flavors;
    const step = 1 / MAX_SAMPLED_FLAVORS;
    let accumulated = 0;
    return flavors
      .sort((a, b) => b.share - a.share)
      .flatMap((flavor) => {
        if (flavor.share >= step) return flavor;
        accumulated += flavor.share;
        if (accumulated < step) return [];
        accumulated -= step;
        return { ...flavor, share: step };
      });
  }

  #decayed({ instances, at }: FlavorCount): number {
    return instances * 2 ** ((at - this.#boots) / HALF_LIFE_BOOTS);
  }
}
