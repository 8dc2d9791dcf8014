// Which losses must have a plan, so that any `count` domains may fail together.
import type { FailureDomain } from './sites.ts';

/** With more combinations of domains than this, the plans are made in layers. */
const MAX_COMBINATIONS = 2100;

export interface Loss {
  /** Their instances must restart. */
  readonly domains: readonly FailureDomain[];
  /** Whether the plan may not use the domain. */
  excludes(domain: FailureDomain): boolean;
}

/** The instances that wait to restart now may go anywhere. */
export const NO_LOSS: Loss = { domains: [], excludes: () => false };

/**
 * Every combination of `count` domains gets a plan, if there are few enough. Otherwise the domains are dealt into
 * 2 × `count` layers, and each gets a plan within each layer but its own. The lost domains damage at most half of the
 * layers, which leaves a whole one for each of them. That keeps twice the room, which is little among so many domains.
 */
export class Losses {
  readonly isLayered: boolean;
  /** Whether a new domain changes the losses of the others. */
  readonly isCombined: boolean;
  readonly #count: number;
  readonly #combinations: Loss[];

  constructor(domains: readonly FailureDomain[], count: number) {
    const size = Math.min(count, domains.length);
    let combinations = 1;
    for (let taken = 0; taken < size; taken++) combinations *= (domains.length - taken) / (taken + 1);
    this.#count = count;
    this.isLayered = count > 1 && combinations > MAX_COMBINATIONS;
    this.isCombined = count > 1 && !this.isLayered;
    this.#combinations = this.isCombined ? [...combinationsOf(domains, size)].map(lossOf) : [];
  }

  of(domain: FailureDomain): Loss[] {
    if (this.isCombined) return this.#combinations.filter(({ domains }) => domains.includes(domain));
    if (!this.isLayered) return [lossOf([domain])];
    const layers = 2 * this.#count;
    return Array.from({ length: layers - 1 }, (_, distance) => {
      const layer = (domain.index + 1 + distance) % layers;
      return { domains: [domain], excludes: (other) => other.index % layers !== layer };
    });
  }
}

function lossOf(domains: readonly FailureDomain[]): Loss {
  return { domains, excludes: (domain) => domains.includes(domain) };
}

function* combinationsOf<Item>(items: readonly Item[], size: number, from = 0): Generator<Item[]> {
  if (size === 0) yield [];
  for (let at = from; size > 0 && at + size <= items.length; at++)
    for (const rest of combinationsOf(items, size - 1, at + 1)) yield [items[at] as Item, ...rest];
}
