import { canonicalJson, type Definition } from '@berth/contracts';
import { type Needs, needsOf } from '@berth/fleet';
import { LRUCache } from 'lru-cache';

/** A request counts half as much after this many more. */
export const HALF_LIFE_BOOTS = 2048;
export const MOST_SAMPLED_SHAPES = 128;
const MOST_REMEMBERED_SHAPES = 1024;
/** A request that takes more text than this to describe is too rare to be worth the memory. */
const MOST_SHAPE_CHARACTERS = 8192;

/** A kind of request, and its share of the instances that were asked for. */
export interface Shape {
  readonly needs: Needs;
  readonly share: number;
}

interface Tally {
  readonly needs: Needs;
  /** As of the boot numbered `at`. */
  readonly instances: number;
  readonly at: number;
}

/** What has been asked for lately. */
export class Mix {
  readonly #tallies = new LRUCache<string, Tally>({ max: MOST_REMEMBERED_SHAPES });
  #boots = 0;

  get boots(): number {
    return this.#boots;
  }

  /** Groups, host lists and the like differ for every request, and say nothing about the next one. */
  add(definition: Definition, count: number): void {
    const { resources, parts, capabilities, aggregates, topology, tenant } = definition;
    const essence = { resources, parts, capabilities, aggregates, topology, tenant };
    const key = canonicalJson(essence);
    if (key.length > MOST_SHAPE_CHARACTERS) return;
    this.#boots += 1;
    const known = this.#tallies.get(key);
    const instances = count + (known ? this.#faded(known) : 0);
    this.#tallies.set(key, { needs: known?.needs ?? needsOf(essence), instances, at: this.#boots });
  }

  /**
   * A bounded number of shapes that stand for all. Common ones keep their shares. Rare ones are pooled, and one
   * speaks for each step's worth of them: cutting them off instead would hide a long tail altogether.
   */
  sample(): Shape[] {
    const tallies = [...this.#tallies.values()];
    const total = tallies.reduce((sum, tally) => sum + this.#faded(tally), 0);
    const shapes = tallies.map((tally) => ({ needs: tally.needs, share: this.#faded(tally) / total }));
    if (shapes.length <= MOST_SAMPLED_SHAPES) return shapes;
    const step = 1 / MOST_SAMPLED_SHAPES;
    let pooled = 0;
    return shapes
      .sort((a, b) => b.share - a.share)
      .flatMap((shape) => {
        if (shape.share >= step) return shape;
        pooled += shape.share;
        if (pooled < step) return [];
        pooled -= step;
        return { ...shape, share: step };
      });
  }

  #faded({ instances, at }: Tally): number {
    return instances * 2 ** ((at - this.#boots) / HALF_LIFE_BOOTS);
  }
}
