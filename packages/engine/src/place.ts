import type { Proposal } from '@berth/contracts';
import { proposalOf } from '@berth/fleet';
import { Draft } from './gang/draft.ts';
import { placeGang } from './gang/gang.ts';
import type { Market } from './market.ts';
import { type Inquiry, picksOf } from './offers.ts';

/** The best places for all of `count` instances in the room that there is now. */
export function placesFor(inquiry: Inquiry, count: number, market: Market, skip = 0): Proposal[] | undefined {
  if (count === 1) {
    const offer = market.best(inquiry, skip);
    const picks = offer && picksOf(offer, inquiry);
    return picks && [proposalOf(0, offer.host, picks)];
  }
  return Draft.run(inquiry, (draft) => {
    placeGang(draft, count, market, skip);
    return draft.size === count ? draft.proposals : undefined;
  });
}
