import { LRUCache } from 'lru-cache';

const MAX_ENTRIES = 512;
const MAX_BYTES = 80e6;
/** An entry reserves this multiple of its size, so that it can grow a while before the cache is updated. */
const HEADROOM = 1.1;

export interface CacheEntry {
  /** Approximate memory use. */
  readonly bytes: number;
  /** True if the entry can't be updated any more, as when a rule threw in the middle of an update. */
  readonly isInvalid?: boolean;
}

/** One LRU cache for all per-host data that is kept by request shape, limited by count and by memory. */
export class ShapeCache {
  readonly #entries = new LRUCache<string, { readonly entry: CacheEntry; readonly reservedBytes: number }>({
    max: MAX_ENTRIES,
    maxSize: MAX_BYTES,
  });

  /** The key must tell the kinds of entry apart. */
  get<Entry extends CacheEntry>(key: string, create: () => Entry): Entry {
    const known = this.#entries.get(key);
    const entry = known && !known.entry.isInvalid ? (known.entry as Entry) : create();
    if (entry !== known?.entry || entry.bytes > known.reservedBytes) {
      const reservedBytes = Math.ceil(entry.bytes * HEADROOM);
      // An entry that alone exceeds the limit replaces all others. Its work could never be resumed otherwise.
      this.#entries.set(key, { entry, reservedBytes }, { size: Math.min(MAX_BYTES, reservedBytes + 2 * key.length) });
    }
    return entry;
  }

  clear(): void {
    this.#entries.clear();
  }
}
