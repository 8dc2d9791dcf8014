import { Heap, type Seated } from '@berth/collections';
import type { Kind, Site } from '../model/problem.ts';
import type { Assignment, Host, Offer, Seat } from './assignment.ts';

interface Bid extends Seated {
  readonly offer: Offer;
}

/** Seats as many more of the kind's jobs as fit, each instance where it costs least, and leaves no job in part. */
export function fill(assignment: Assignment, kind: Kind, sites: readonly Site[]): void {
  const seats = assignment.seatsOf(kind);
  while (seats.size < kind.jobs * kind.count && fillUntilPricesFall(assignment, kind, sites));
  dropPartialJob(assignment, kind);
}

/** Gives the seats that it removed. */
export function dropPartialJob(assignment: Assignment, kind: Kind): Seat[] {
  const seats = assignment.seatsOf(kind);
  const surplus = seats.size % kind.count;
  const dropped = surplus === 0 ? [] : [...seats].slice(-surplus);
  for (const seat of dropped) assignment.remove(seat);
  return dropped;
}

/**
 * A seat only raises the prices of other hosts, so a bid is checked when its turn comes. The exception is the first
 * seat of a soft affinity in a domain: then this stops, and says that the bids must be gathered again.
 */
function fillUntilPricesFall(assignment: Assignment, kind: Kind, sites: readonly Site[]): boolean {
  const bids = new Heap<Bid>(
    (a, b) => (a.offer.price - b.offer.price || a.offer.host.index - b.offer.host.index) < 0,
  );
  const invite = (host: Host): void => {
    const offer = assignment.offer(kind, host);
    if (offer) bids.put({ offer, seat: -1 });
  };
  inviteHosts(assignment, kind, sites, invite);
  for (let bid = bids.first; bid && assignment.jobsOf(kind) < kind.jobs; bid = bids.first) {
    bids.remove(bid);
    const offer = assignment.offer(kind, bid.offer.host);
    if (offer && offer.price <= bid.offer.price) {
      const spills = assignment.spillsOver(offer);
      assignment.add(offer);
      if (spills) return true;
    }
    if (offer) invite(offer.host);
  }
  return false;
}

/** Without groups the empty hosts of a site are all the same, so no more of them bid than could be needed. */
function inviteHosts(
  assignment: Assignment,
  kind: Kind,
  sites: readonly Site[],
  invite: (host: Host) => void,
): void {
  const missing = kind.jobs * kind.count - assignment.seatsOf(kind).size;
  for (const { first, hosts } of sites) {
    let empties = kind.members.length > 0 ? hosts : missing;
    for (let index = first; index < first + hosts; index++) {
      const host = assignment.hosts[index] as Host;
      if (host.seats.length > 0 || empties-- > 0) invite(host);
    }
  }
}
