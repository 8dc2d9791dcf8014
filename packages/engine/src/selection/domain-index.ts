import { getOrInsert } from '@berth/base';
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
    const slotCount = locations.length;
    const isByHost = levels.includes('host');
    const numberAt = (slot: number): number =>
      getOrInsert(numbers, domainKeyOf(hostAt(slot), levels), () => numbers.size);
    this.domainAt = locations.map((location, slot) =>
      isByHost ? slot : getOrInsert(byLocation, location, () => numberAt(slot)),
    );
    this.count = isByHost ? slotCount : numbers.size;
    const sizes = new Int32Array(this.count);
    this.positionAt = this.domainAt.map((domain) => (sizes[domain] as number)++);
    this.starts = new Int32Array(this.count + 1);
    for (let domain = 0; domain < this.count; domain++)
      this.starts[domain + 1] = (this.starts[domain] as number) + (sizes[domain] as number);
    this.slots = new Int32Array(slotCount);
    for (let slot = 0; slot < slotCount; slot++)
      this.slots[(this.starts[this.domainAt[slot] as number] as number) + (this.positionAt[slot] as number)] = slot;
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
