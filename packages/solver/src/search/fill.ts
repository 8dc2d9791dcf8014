import { Heap, type Seated } from '@berth/collections';
import type { Group, Kind, Site } from '../model/problem.ts';
import type { Assignment, Host, Offer, Seat } from './assignment.ts';

const MOST_DOMAINS_TRIED = 16;

interface Bid extends Seated {
  readonly offer: Offer;
  readonly speaksForSite: boolean;
}

/** Seats as many more of the kind's jobs as fit, each instance where it costs least, and leaves no job in part. */
export function fill(assignment: Assignment, kind: Kind, sites: readonly Site[]): void {
  const seats = assignment.seatsOf(kind);
  const affinity = assignment.openAffinityOf(kind);
  const barred = affinity ? domainsToAvoid(assignment, kind, sites, affinity) : undefined;
  const isWelcome = ({ index }: Host): boolean => seats.size > 0 || !barred?.has(affinity?.domains[index]);
  while (seats.size < kind.jobs * kind.count && new Auction(assignment, kind, sites, isWelcome).run());
  dropPartialJob(assignment, kind);
}

/** The first member settles an affinity's domain. Bars the cheapest domains, up to the one that holds the most. */
function domainsToAvoid(
  assignment: Assignment,
  kind: Kind,
  sites: readonly Site[],
  { domains }: Group,
): Set<number | undefined> {
  const tried: Array<number | undefined> = [];
  let [most, best] = [0, 0];
  while (tried.length < MOST_DOMAINS_TRIED && most < kind.jobs * kind.count) {
    new Auction(assignment, kind, sites, ({ index }) => !tried.includes(domains[index])).run();
    const seats = [...assignment.seatsOf(kind)];
    for (const seat of seats) assignment.remove(seat);
    if (!seats[0]) break;
    // A soft affinity stops the auction with the seat that leaves the domain.
    const domain = domains[seats[0].host.index];
    const held = seats.filter(({ host }) => domains[host.index] === domain).length;
    if (held > most) [most, best] = [held, tried.length];
    tried.push(domain);
  }
  return new Set(tried.slice(0, best));
}

/** Gives the seats that it removed. */
export function dropPartialJob(assignment: Assignment, kind: Kind): Seat[] {
  const seats = assignment.seatsOf(kind);
  const surplus = seats.size % kind.count;
  const dropped = surplus === 0 ? [] : [...seats].slice(-surplus);
  for (const seat of dropped) assignment.remove(seat);
  return dropped;
}

/** Finds a kind's cheapest seats in turn. A seat only raises other prices, so a bid is checked when its turn comes. */
class Auction {
  readonly #assignment: Assignment;
  readonly #kind: Kind;
  readonly #isWelcome: (host: Host) => boolean;
  readonly #bids = new Heap<Bid>(
    (a, b) => (a.offer.price - b.offer.price || a.offer.host.index - b.offer.host.index) < 0,
  );

  constructor(
    assignment: Assignment,
    kind: Kind,
    sites: readonly Site[],
    isWelcome: (host: Host) => boolean,
  ) {
    this.#isWelcome = isWelcome;
    this.#assignment = assignment;
    this.#kind = kind;
    for (const site of sites) {
      for (let index = site.first; index < site.first + site.hosts; index++) {
        const host = assignment.hosts[index] as Host;
        if (host.seats.length > 0 && isWelcome(host)) this.#invite(host, false);
      }
      this.#inviteEmpty(site, site.first);
    }
  }

  /**
   * Seats instances until none is missing or none fits. Only an affinity that enters a further domain makes prices
   * fall: then this stops early, and says that a new auction is due.
   */
  run(): boolean {
    const [assignment, kind] = [this.#assignment, this.#kind];
    for (let bid = this.#bids.first; bid && assignment.jobsOf(kind) < kind.jobs; bid = this.#bids.first) {
      this.#bids.remove(bid);
      const { host, price } = bid.offer;
      const offer = assignment.offer(kind, host);
      if (offer && offer.price <= price) {
        const spills = assignment.spillsOver(offer);
        assignment.add(offer);
        if (spills) return true;
      }
      if (offer) this.#invite(host, false);
      if (bid.speaksForSite) this.#inviteEmpty(host.site, host.index + 1);
    }
    return false;
  }

  /** A site's empty hosts differ only by their groups, so the first that breaks no group rule bids for the rest. */
  #inviteEmpty({ first, hosts }: Site, from: number): void {
    for (let index = from; index < first + hosts; index++) {
      const host = this.#assignment.hosts[index] as Host;
      if (host.seats.length > 0 || !this.#isWelcome(host)) continue;
      const price = this.#assignment.groupPrice(this.#kind, host);
      if (price < Number.POSITIVE_INFINITY) this.#invite(host, price === 0);
      if (price === 0) return;
    }
  }

  #invite(host: Host, speaksForSite: boolean): void {
    const offer = this.#assignment.offer(this.#kind, host);
    if (offer) this.#bids.put({ offer, speaksForSite, seat: -1 });
  }
}
