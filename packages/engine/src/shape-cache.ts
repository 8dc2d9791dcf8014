import type { Fleet } from '@berth/fleet';
import { LRUCache } from 'lru-cache';

/** An entry weighs as much as the fleet has hosts, and its shape's text. A cache of 256 may take about 600 MB. */
const HOSTS_PER_ENTRY = 12_500;
const SHAPE_CHARACTERS_PER_HOST = 100;

export interface Cached {
  /** A rule threw while it was being brought up to date, so it is of no more use. */
  readonly isTorn?: boolean;
}

/** Something about every host, for each of the request shapes that were seen last. */
export class ShapeCache<Entry extends Cached & object> {
  readonly #entries: LRUCache<string, Entry>;
  readonly #create: () => Entry;
  #epoch = 0;
  #weighedAt = 0;

  constructor(mostShapes: number, create: () => Entry) {
    this.#entries = new LRUCache({ max: mostShapes, maxSize: mostShapes * HOSTS_PER_ENTRY });
    this.#create = create;
  }

  get(shape: string, fleet: Fleet): Entry {
    const hosts = fleet.hosts.size;
    if (fleet.epoch !== this.#epoch || hosts > this.#weighedAt) {
      this.#entries.clear();
      this.#epoch = fleet.epoch;
      // Room to grow, so that the entries are weighed again only now and then.
      this.#weighedAt = Math.ceil(hosts * 1.25);
    }
    let entry = this.#entries.get(shape);
    if (!entry || entry.isTorn) {
      entry = this.#create();
      const size = this.#weighedAt + Math.ceil(shape.length / SHAPE_CHARACTERS_PER_HOST);
      this.#entries.set(shape, entry, { size });
    }
    return entry;
  }

  clear(): void {
    this.#entries.clear();
  }
}
