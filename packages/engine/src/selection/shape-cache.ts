import { LRUCache } from 'lru-cache';

const MAX_SHAPES = 256;
/** An entry reserves this multiple of its size, so that it can grow a while before the cache is updated. */
const HEADROOM = 1.25;

export interface CacheEntry {
  /** Approximate memory use. */
  readonly bytes: number;
  /** True if the entry can't be updated any more, as when a rule threw in the middle of an update. */
  readonly isInvalid?: boolean;
}

/** An LRU cache of per-host data, keyed by request shape and limited by count and by memory. */
export class ShapeCache<Entry extends CacheEntry> {
  readonly #entries: LRUCache<string, { readonly entry: Entry; readonly reservedBytes: number }>;

  constructor(maxBytes: number) {
    this.#entries = new LRUCache({ max: MAX_SHAPES, maxSize: maxBytes });
  }

  get(shape: string, create: () => Entry): Entry {
    const known = this.#entries.get(shape);
    const entry = known && !known.entry.isInvalid ? known.entry : create();
    if (entry !== known?.entry || entry.bytes > known.reservedBytes) {
      const reservedBytes = Math.ceil(entry.bytes * HEADROOM);
      this.#entries.set(shape, { entry, reservedBytes }, { size: reservedBytes + 2 * shape.length });
    }
    return entry;
  }

  clear(): void {
    this.#entries.clear();
  }
}
