import type { Host } from '@berth/fleet';
import { byMerit, type Inquiry, type Offer, offerOf, personalise, shapeOf } from './offers.ts';
import { Ranking } from './ranking.ts';
import { ShapeCache } from './shape-cache.ts';

const MOST_RANKINGS = 256;
/** Up to this many hosts are looked at directly, rather than waited for in a walk. */
const LONGEST_SHORTLIST = 256;

/** Finds offers for one instance, from a cached ranking for each request shape. */
export class Market {
  readonly #rankings = new ShapeCache(MOST_RANKINGS, () => new Ranking());

  /** The best offer, or with `skip` one of those just after it. */
  best(inquiry: Inquiry, skip = 0): Offer | undefined {
    const kept: Offer[] = [];
    for (const listed of this.#candidates(inquiry)) {
      const worst = kept[skip];
      if (worst && byMerit(worst, listed) <= 0) break;
      const offer = personalise(listed, inquiry);
      if (!offer) continue;
      kept.splice(kept.findLastIndex((other) => byMerit(other, offer) < 0) + 1, 0, offer);
      kept.length = Math.min(kept.length, skip + 1);
      if (kept[skip] === offer && offer.cost === listed.cost) break;
    }
    return kept.at(-1);
  }

  /** Every offer, best first. */
  all(inquiry: Inquiry): Offer[] {
    return [...this.#candidates(inquiry)].flatMap((offer) => personalise(offer, inquiry) ?? []).sort(byMerit);
  }

  /** Drops every ranking. */
  clear(): void {
    this.#rankings.clear();
  }

  /** Offers in order, before the rules that differ for every request. */
  #candidates(inquiry: Inquiry): Iterable<Offer> {
    const shortlist = shortlistOf(inquiry);
    if (shortlist) return shortlist.flatMap((host) => offerOf(host, inquiry) ?? []).sort(byMerit);
    return this.#rankings.get(shapeOf(inquiry), inquiry.fleet).walk(inquiry);
  }
}

function shortlistOf({ needs, fleet }: Inquiry): readonly Host[] | undefined {
  for (const constraint of fleet.constraints) {
    const hosts = constraint.shortlist?.(needs, fleet);
    if (hosts && hosts.length <= LONGEST_SHORTLIST) return hosts;
  }
  return undefined;
}
