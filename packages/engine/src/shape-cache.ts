import { LRUCache } from 'lru-cache';

const MOST_SHAPES = 256;
/** An entry is weighed with this much to spare, and again when it has outgrown that. */
const HEADROOM = 1.25;

export interface Cached {
  /** About how much memory it takes. */
  readonly bytes: number;
  /** It can't be brought up to date any more, as when a rule threw halfway. */
  readonly isTorn?: boolean;
}

/** Something about every host, for each of the request shapes that were seen last. */
export class ShapeCache<Entry extends Cached> {
  readonly #entries: LRUCache<string, { readonly entry: Entry; readonly weight: number }>;

  constructor(mostBytes: number) {
    this.#entries = new LRUCache({ max: MOST_SHAPES, maxSize: mostBytes });
  }

  get(shape: string, create: () => Entry): Entry {
    const known = this.#entries.get(shape);
    const entry = known && !known.entry.isTorn ? known.entry : create();
    if (entry !== known?.entry || entry.bytes > known.weight) {
      const weight = Math.ceil(entry.bytes * HEADROOM);
      this.#entries.set(shape, { entry, weight }, { size: weight + 2 * shape.length });
    }
    return entry;
  }

  clear(): void {
    this.#entries.clear();
  }
}
