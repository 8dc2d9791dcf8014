import { countingSort, getOrInsert } from '@berth/base';
import { domainOf, type Host } from '@berth/state';

/** The host table's slots, divided so that two hosts are together if they share a domain at each of some levels. */
export class DomainIndex {
  readonly count: number;
  /** By slot: the number of its domain, and its position among that domain's slots. */
  readonly domainAt: Int32Array;
  readonly positionAt: Int32Array;
  /** The slots in the order of their domains, and where each domain's begin. */
  readonly slots: Int32Array;
  readonly starts: Int32Array;
  readonly #numbers = new Map<string | undefined, number>();

  /** `locations` has a number for each slot. Slots with the same number have the same domains. */
  constructor(levels: readonly string[], locations: Int32Array, hostAt: (slot: number) => Host | undefined) {
    const [numbers, byLocation] = [this.#numbers, new Map<number, number>()];
    const isByHost = levels.includes('host');
    const numberAt = (slot: number): number =>
      getOrInsert(numbers, domainKeyOf(hostAt(slot), levels), () => numbers.size);
    this.domainAt = locations.map((location, slot) =>
      isByHost ? slot : getOrInsert(byLocation, location, () => numberAt(slot)),
    );
    this.count = isByHost ? locations.length : numbers.size;
    const { order, starts, positions } = countingSort(this.domainAt, this.count);
    [this.slots, this.starts, this.positionAt] = [order, starts, positions];
  }

  /** By its `domainKeyOf`, unless a level is `host`. */
  numberOf(key: string): number | undefined {
    return this.#numbers.get(key);
  }

  slotsIn(domain: number): Int32Array {
    return this.slots.subarray(this.starts[domain], this.starts[domain + 1]);
  }
}

/** Equal for hosts that share a domain at each of the levels. */
export function domainKeyOf(host: Host | undefined, levels: readonly string[]): string | undefined {
  if (!host) return undefined;
  return levels.length === 1
    ? domainOf(host, levels[0] as string)
    : JSON.stringify(levels.map((level) => domainOf(host, level)));
}
