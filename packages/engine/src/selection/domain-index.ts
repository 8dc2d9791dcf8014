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

  constructor(levels: readonly string[], slotCount: number, hostAt: (slot: number) => Host | undefined) {
    const numbers = this.#numbers;
    const isByHost = levels.includes('host');
    this.domainAt = new Int32Array(slotCount).map((_, slot) =>
      isByHost ? slot : getOrInsert(numbers, domainKeyOf(hostAt(slot), levels), () => numbers.size),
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
