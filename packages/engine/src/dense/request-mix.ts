import { canonicalJson, type Definition } from '@berth/api';
import { type Needs, needsOf } from '@berth/state';
import { LRUCache } from 'lru-cache';

/** A request's weight halves after this many later boots. */
export const HALF_LIFE_BOOTS = 2048;
export const MAX_SAMPLED_SHAPES = 128;
const MAX_REMEMBERED_SHAPES = 1024;
/** A request with a longer key is too rare to be worth the memory. */
const MAX_SHAPE_CHARACTERS = 8192;

/** A request shape and its fraction of all requested instances. */
export interface WeightedShape {
  readonly needs: Needs;
  readonly share: number;
}

interface ShapeCount {
  readonly needs: Needs;
  /** The decayed instance count, as of boot number `at`. */
  readonly instances: number;
  readonly at: number;
}

/** The distribution of recent request shapes, with exponential decay. */
export class RequestMix {
  readonly #counts = new LRUCache<string, ShapeCount>({ max: MAX_REMEMBERED_SHAPES });
  #boots = 0;

  get boots(): number {
    return this.#boots;
  }

  /** Ignores groups, host lists and similar fields: they differ for every request and don't predict the next one. */
  add(definition: Definition, count: number): void {
    const { resources, parts, capabilities, aggregates, topology, tenant } = definition;
    const shape = { resources, parts, capabilities, aggregates, topology, tenant };
    const key = canonicalJson(shape);
    if (key.length > MAX_SHAPE_CHARACTERS) return;
    this.#boots += 1;
    const known = this.#counts.get(key);
    const instances = count + (known ? this.#decayed(known) : 0);
    this.#counts.set(key, { needs: known?.needs ?? needsOf(shape), instances, at: this.#boots });
  }

  /**
   * Returns at most `MAX_SAMPLED_SHAPES` representative shapes. Common shapes keep their shares. Rare shapes are
   * sampled systematically, one per `step` of accumulated share, because dropping them would hide a long tail.
   */
  sample(): WeightedShape[] {
    const entries = [...this.#counts.values()];
    const total = entries.reduce((sum, entry) => sum + this.#decayed(entry), 0);
    const shapes = entries.map((entry) => ({ needs: entry.needs, share: this.#decayed(entry) / total }));
    if (shapes.length <= MAX_SAMPLED_SHAPES) return shapes;
    const step = 1 / MAX_SAMPLED_SHAPES;
    let accumulated = 0;
    return shapes
      .sort((a, b) => b.share - a.share)
      .flatMap((shape) => {
        if (shape.share >= step) return shape;
        accumulated += shape.share;
        if (accumulated < step) return [];
        accumulated -= step;
        return { ...shape, share: step };
      });
  }

  #decayed({ instances, at }: ShapeCount): number {
    return instances * 2 ** ((at - this.#boots) / HALF_LIFE_BOOTS);
  }
}
