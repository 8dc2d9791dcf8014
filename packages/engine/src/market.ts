import type { Host } from '@berth/fleet';
import { Census } from './explain/census.ts';
import { byMerit, type Inquiry, type Offer, offerOf, personalise, shapeOf } from './offers.ts';
import { HostTable } from './ranking/host-table.ts';
import { Ranking } from './ranking/ranking.ts';
import { ShapeCache } from './shape-cache.ts';

const RANKING_BYTES = 256e6;
const CENSUS_BYTES = 128e6;
/** Up to this many hosts are looked at directly, rather than waited for in a walk. */
const LONGEST_SHORTLIST = 256;

/** Finds offers for one instance, from a cached ranking for each request shape. */
export class Market {
  readonly #rankings = new ShapeCache<Ranking>(RANKING_BYTES);
  readonly #censuses = new ShapeCache<Census>(CENSUS_BYTES);
  #table: HostTable | undefined;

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

  /** Why each host makes no offer. It is kept unless a rule without a shape has a say. */
  census(inquiry: Inquiry): Census {
    const table = this.#tableFor(inquiry);
    const { needs, rulebook } = inquiry;
    const isPersonal = rulebook.unshaped.constraints.some(({ concerns }) => concerns?.(needs) ?? true);
    const census = isPersonal
      ? new Census(table)
      : this.#censuses.get(shapeOf(inquiry), () => new Census(table));
    census.catchUp(inquiry);
    return census;
  }

  /** Drops every ranking. */
  clear(): void {
    this.#rankings.clear();
  }

  /** Offers in order, before the rules that differ for every request. */
  #candidates(inquiry: Inquiry): Iterable<Offer> {
    const shortlist = shortlistOf(inquiry);
    if (shortlist) return shortlist.flatMap((host) => offerOf(host, inquiry) ?? []).sort(byMerit);
    const table = this.#tableFor(inquiry);
    return this.#rankings.get(shapeOf(inquiry), () => new Ranking(table)).walk(inquiry);
  }

  #tableFor({ fleet, rulebook }: Inquiry): HostTable {
    if (this.#table?.catchUp(rulebook)) return this.#table;
    this.#rankings.clear();
    this.#censuses.clear();
    this.#table = new HostTable(fleet, rulebook);
    return this.#table;
  }
}

function shortlistOf({ needs, fleet, rulebook }: Inquiry): readonly Host[] | undefined {
  for (const constraint of rulebook.unshaped.constraints) {
    const hosts = constraint.shortlist?.(needs, fleet);
    if (hosts && hosts.length <= LONGEST_SHORTLIST) return hosts;
  }
  return undefined;
}
